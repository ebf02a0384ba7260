# An IAMPolicy owns the whole policy, so it removes what the other team adds.
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicy
metadata:
  name: orders-topic
  namespace: shop
spec:
  resourceRef:
    kind: PubSubTopic
    external: projects/acme-prod/topics/orders
  bindings:
    - role: roles/pubsub.publisher
      members:
        - serviceAccount:checkout@acme-prod.iam.gserviceaccount.com
