// Synthetic pods, volumes and budgets.

export const pod = (
  name: string,
  nodeName: string,
  spec = {},
  { kind = 'ReplicaSet', ...metadata }: any = {},
): any => ({
  metadata: {
    namespace: 'shop',
    name,
    labels: { app: name.replace(/-\d+$/, '') },
    ownerReferences: kind ? [{ kind, uid: 'owner', controller: true }] : [],
    ...metadata,
  },
  spec: { nodeName, containers: [{ name: 'main' }], ...spec },
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
});

export const claiming = (claimName: string) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });

export const volume = (name: string, spec: object, phase = 'Bound'): any => ({
  metadata: { name },
  spec: { claimRef: { namespace: 'shop', name }, ...spec },
  status: { phase },
});

export const onlyOn = (key: string, value: string) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] } },
});

export const budget = (app: string, desiredHealthy: number, expectedPods: number, name = app): any => ({
  metadata: { namespace: 'shop', name },
  spec: { selector: { matchLabels: { app } } },
  status: {
    desiredHealthy,
    expectedPods,
    currentHealthy: expectedPods,
    disruptionsAllowed: expectedPods - desiredHealthy,
  },
});
