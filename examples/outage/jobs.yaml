apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: sales-report
    namespace: shop
    creationTimestamp: '2027-01-01T02:00:00Z'
  spec:
    backoffLimit: 0
    template:
      metadata:
        labels:
          app: sales-report
      spec:
        containers:
        - name: sales-report
          image: shop/report:1.3
          resources:
            limits:
              memory: 256Mi
  status:
    failed: 1
    conditions:
    - type: Failed
      status: 'True'
      reason: BackoffLimitExceeded
      message: Job has reached the specified backoff limit
      lastTransitionTime: '2027-01-01T02:00:41Z'
