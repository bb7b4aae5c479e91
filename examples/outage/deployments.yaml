apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: orders-db
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
    annotations:
      deployment.kubernetes.io/revision: '7'
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: orders-db
    template:
      metadata:
        labels:
          app: orders-db
      spec:
        containers:
        - name: orders-db
          image: postgres:16
          ports:
          - containerPort: 5432
          resources:
            limits:
              memory: 128Mi
  status:
    replicas: 1
    readyReplicas: 0
    availableReplicas: 0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: checkout
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
    annotations:
      deployment.kubernetes.io/revision: '1'
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: checkout
    template:
      metadata:
        labels:
          app: checkout
      spec:
        containers:
        - name: checkout
          image: shop/checkout:4.2
          ports:
          - containerPort: 8080
          env:
          - name: DB_ADDR
            value: orders-db:5432
          resources:
            limits:
              memory: 256Mi
  status:
    replicas: 1
    readyReplicas: 0
    availableReplicas: 0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: storefront
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
    annotations:
      deployment.kubernetes.io/revision: '1'
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: storefront
    template:
      metadata:
        labels:
          app: storefront
      spec:
        containers:
        - name: storefront
          image: shop/storefront:9.0
          ports:
          - containerPort: 8080
          env:
          - name: CHECKOUT_URL
            value: http://checkout:8080
          resources:
            limits:
              memory: 256Mi
  status:
    replicas: 1
    readyReplicas: 1
    availableReplicas: 1
