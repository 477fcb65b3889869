package controllers

import "github.com/sluice-operator/sluice/controllers/provider"

func providers(env) provider.Source { return nil }
