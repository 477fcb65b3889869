package controllers

import (
	"time"

	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/source"
)

func providers(e env) provider.Source {
	return source.New(source.Options{
		Config: e.manager.GetConfig(), Writer: e.manager.GetClient(), View: e.view,
		Secrets: e.manager.GetAPIReader(), Namespace: e.namespace, Settle: 5 * time.Second,
	})
}
