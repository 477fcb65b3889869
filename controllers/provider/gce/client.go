package gce

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/sluice-operator/sluice/controllers/provider"
)

const (
	keyFile       = "credentials.json"
	signInTimeout = 20 * time.Second
)

// New returns the provider.
func New(settings provider.Settings) (*Provider, error) {
	// Tokens are renewed long after the call that built the provider, and under this context, not a request's.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: signInTimeout})
	tokens, err := identity(ctx, settings)
	if err != nil {
		return nil, err
	}
	options := []option.ClientOption{option.WithHTTPClient(oauth2.NewClient(ctx, tokens))}
	if endpoint := settings.Get("GCE_ENDPOINT"); endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/"))
	}
	api, err := compute.NewService(ctx, options...)
	return &Provider{api}, err
}

func identity(ctx context.Context, settings provider.Settings) (oauth2.TokenSource, error) {
	if settings.Secret == nil {
		return google.DefaultTokenSource(ctx, compute.ComputeScope)
	}
	if err := settings.Require(keyFile); err != nil {
		return nil, err
	}
	// Other kinds of credential file can make the manager read its own files or run a program.
	key, err := google.JWTConfigFromJSON([]byte(settings.Get(keyFile)), compute.ComputeScope)
	if err != nil {
		return nil, fmt.Errorf("%s is not the JSON key of a service account", keyFile)
	}
	return key.TokenSource(ctx), nil
}

func absent(err error) bool {
	answer, ok := errors.AsType[*googleapi.Error](err)
	return ok && answer.Code == http.StatusNotFound
}

// explain keeps an error's code and message, and never the reply to a sign-in.
func explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("signing in to Google Cloud: the credentials were refused (%s)", refusal.Response.Status)
	}
	answer, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return fmt.Errorf("%s: %w", action, provider.Unanswered(err))
	}
	err = fmt.Errorf("%s: Compute Engine answered %d: %s", action, answer.Code, answer.Message)
	if answer.Code == http.StatusTooManyRequests || slices.ContainsFunc(answer.Errors, func(item googleapi.ErrorItem) bool {
		return item.Reason == "rateLimitExceeded" || item.Reason == "userRateLimitExceeded"
	}) {
		return provider.Throttle(err, answer.Header)
	}
	return err
}
