# The base is sound. The overlay renames the account, and not the reference to it.
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: mailer
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: mailer-publishes
spec:
  memberFrom:
    serviceAccountRef:
      name: mailer
  role: roles/pubsub.publisher
  resourceRef:
    kind: PubSubTopic
    external: projects/acme-prod/topics/mail
