package controllers

func setupScaleDown(env) error { return nil }
