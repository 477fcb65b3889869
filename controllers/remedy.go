package controllers

func setupRemedy(env) error { return nil }
