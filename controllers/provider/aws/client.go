package aws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sluice-operator/sluice/controllers/provider"
)

// New returns the provider. It makes no request.
func New(ctx context.Context, settings provider.Settings) (*Provider, error) {
	cfg, err := load(ctx, settings)
	if err != nil {
		return nil, err
	}
	// Reads are retried briefly. Longer pauses belong between reconciles.
	cfg.Retryer = func() sdk.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff = 250 * time.Millisecond })
	}
	return &Provider{api: autoscaling.NewFromConfig(cfg), defaultRegion: cfg.Region}, nil
}

func load(ctx context.Context, settings provider.Settings) (sdk.Config, error) {
	if settings.Secret == nil {
		return config.LoadDefaultConfig(ctx)
	}
	cfg := sdk.Config{
		Region: settings.Get("AWS_REGION"),
		Credentials: credentials.NewStaticCredentialsProvider(
			settings.Get("AWS_ACCESS_KEY_ID"), settings.Get("AWS_SECRET_ACCESS_KEY"), settings.Get("AWS_SESSION_TOKEN")),
	}
	if endpoint := settings.Get("AWS_ENDPOINT_URL"); endpoint != "" {
		cfg.BaseEndpoint = &endpoint
	}
	return cfg, settings.Require("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
}

func in(region string) func(*autoscaling.Options) {
	return func(o *autoscaling.Options) { o.Region = region }
}

// once turns retries off. A termination has no idempotency token, so a repeat could lower the group's size twice.
func once(o *autoscaling.Options) { o.Retryer = sdk.NopRetryer{} }

// explain leaves out the request ID, which would change a status on every try.
func explain(action string, err error) error {
	answer, answered := errors.AsType[smithy.APIError](err)
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || !replied {
		return fmt.Errorf("AWS %s: %w", action, provider.Unanswered(err))
	}
	// The message of a signature error quotes the signed request, session token included.
	if reply.HTTPStatusCode() == http.StatusForbidden && answer.ErrorCode() != "AccessDenied" {
		return provider.Refuse(fmt.Errorf("AWS %s: the credentials were refused (%s)", action, answer.ErrorCode()))
	}
	err = fmt.Errorf("AWS %s: %s: %s", action, answer.ErrorCode(), answer.ErrorMessage())
	if _, throttled := retry.DefaultThrottleErrorCodes[answer.ErrorCode()]; throttled {
		return provider.Throttle(err, reply.Response.Header)
	}
	if reply.HTTPStatusCode()/100 == 4 {
		return provider.Refuse(err)
	}
	return err
}
