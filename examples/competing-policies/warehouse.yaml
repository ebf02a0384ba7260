apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: warehouse-orders
  namespace: shop
spec:
  member: serviceAccount:warehouse@acme-prod.iam.gserviceaccount.com
  role: roles/pubsub.subscriber
  resourceRef:
    kind: PubSubTopic
    external: projects/acme-prod/topics/orders
