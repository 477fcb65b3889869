package controllers

func setupMetrics(env) error { return nil }
