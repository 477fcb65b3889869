package nodedrain

import ctrl "sigs.k8s.io/controller-runtime"

func setupSoftTaints(ctrl.Manager, *shared) error { return nil }
