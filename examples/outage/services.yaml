apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Service
  metadata:
    name: orders-db
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
  spec:
    selector:
      app: orders-db
    ports:
    - port: 5432
      targetPort: 5432
- apiVersion: v1
  kind: Service
  metadata:
    name: checkout
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
  spec:
    selector:
      app: checkout
    ports:
    - port: 8080
      targetPort: 8080
- apiVersion: v1
  kind: Service
  metadata:
    name: storefront
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
  spec:
    selector:
      app: storefront
    ports:
    - port: 8080
      targetPort: 8080
