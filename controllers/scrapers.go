package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// reviewsPerSecond bounds what callers of the metrics port can make the manager ask of the API server.
const reviewsPerSecond = 20

const (
	reviewTimeout = 10 * time.Second
	// A scraper that was let in is not reviewed again for a while, so that strangers cannot crowd it out.
	admittedFor  = time.Minute
	mostAdmitted = 64
)

// scrapers asks the API server who a caller is, and whether RBAC lets them read metrics. controller-runtime's filter
// asks the same, but links in the API server's own libraries, CEL among them, which stay in memory.
type scrapers struct {
	tokens   authentication.TokenReviewInterface
	access   authorization.SubjectAccessReviewInterface
	admitted *cache.LRUExpireCache
}

func admitScrapers(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = reviewsPerSecond, reviewsPerSecond
	tokens, tokensErr := authentication.NewForConfigAndClient(config, httpClient)
	access, accessErr := authorization.NewForConfigAndClient(config, httpClient)
	if err := errors.Join(tokensErr, accessErr); err != nil {
		return nil, err
	}
	return scrapers{tokens.TokenReviews(), access.SubjectAccessReviews(), cache.NewLRUExpireCache(mostAdmitted)}.filter, nil
}

func (s scrapers) filter(log logr.Logger, metrics http.Handler) (http.Handler, error) {
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		status, err := s.review(request)
		if err != nil {
			log.Error(err, "Refused a scrape")
		}
		if status != http.StatusOK {
			http.Error(response, http.StatusText(status), status)
			return
		}
		metrics.ServeHTTP(response, request)
	}), nil
}

// review returns the HTTP status that a request has earned.
func (s scrapers) review(request *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	pass := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", request.Method, request.URL.Path, token))
	if _, admitted := s.admitted.Get(pass); admitted {
		return http.StatusOK, nil
	}
	ctx, cancel := context.WithTimeout(request.Context(), reviewTimeout)
	defer cancel()
	who, err := s.tokens.Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("reviewing the caller's token: %w", err)
	}
	if !who.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := who.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: request.URL.Path, Verb: strings.ToLower(request.Method)},
	}
	for key, values := range user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	answer, err := s.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("reviewing the access of %q: %w", user.Username, err)
	}
	if !answer.Status.Allowed {
		return http.StatusForbidden, nil
	}
	s.admitted.Add(pass, struct{}{}, admittedFor)
	return http.StatusOK, nil
}
