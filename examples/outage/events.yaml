apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Event
  metadata:
    name: orders-db-7c9d5f6b8-x2lqp.1
    namespace: shop
  involvedObject:
    kind: Pod
    name: orders-db-7c9d5f6b8-x2lqp
    namespace: shop
  type: Warning
  reason: BackOff
  message: Back-off restarting failed container orders-db
  count: 21
  firstTimestamp: '2027-01-02T03:04:55Z'
  lastTimestamp: '2027-01-02T03:09:50Z'
- apiVersion: v1
  kind: Event
  metadata:
    name: checkout-5b8f7d9c4-m7wzt.1
    namespace: shop
  involvedObject:
    kind: Pod
    name: checkout-5b8f7d9c4-m7wzt
    namespace: shop
  type: Warning
  reason: Unhealthy
  message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
  count: 33
  firstTimestamp: '2027-01-02T03:04:40Z'
  lastTimestamp: '2027-01-02T03:10:00Z'
