package controllers

import "github.com/sluice-operator/sluice/controllers/scaledown"

func setupScaleDown(e env) error { return scaledown.Setup(e.manager, e.view, e.namespace) }
