// One line for each CNI that nodejoin knows.
export { calico } from './calico.js';
export { cilium } from './cilium.js';
export { flannel } from './flannel.js';
export { hybridnet } from './hybridnet.js';
export { kubeOvn } from './kube-ovn.js';
export { weave } from './weave.js';
