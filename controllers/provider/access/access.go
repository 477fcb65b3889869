// Package access asks a Kubernetes API server whether it would allow a request, without making it.
package access

import (
	"context"
	"fmt"
	"path"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// answerLasts spares a large drain a review for each node.
const answerLasts = 5 * time.Second

// Request is a verb on one object.
type Request struct {
	Verb     string
	Resource schema.GroupResource
	Object   client.ObjectKey
}

// Reviewer makes SelfSubjectAccessReviews, which Kubernetes lets everyone who has signed in make.
type Reviewer struct {
	client  client.Writer
	answers *cache.Expiring
}

// New returns a Reviewer for a client's identity.
func New(c client.Writer) *Reviewer { return &Reviewer{c, cache.NewExpiring()} }

// Obstacle names the first request that would be forbidden. It is empty if none would.
func (r *Reviewer) Obstacle(ctx context.Context, requests ...Request) (string, error) {
	for _, request := range requests {
		every := request
		every.Object.Name = ""
		allowed, err := r.allowed(ctx, every)
		if err == nil && !allowed {
			allowed, err = r.allowed(ctx, request) // A role may list the names that it covers.
		}
		if err != nil {
			return "", err
		}
		if !allowed {
			return fmt.Sprintf("Sluice may not %s %s %s; allow it in RBAC",
				request.Verb, request.Resource, path.Join(request.Object.Namespace, request.Object.Name)), nil
		}
	}
	return "", nil
}

func (r *Reviewer) allowed(ctx context.Context, request Request) (bool, error) {
	if answer, known := r.answers.Get(request); known {
		return answer.(bool), nil
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: request.Verb, Group: request.Resource.Group, Resource: request.Resource.Resource,
			Namespace: request.Object.Namespace, Name: request.Object.Name,
		},
	}}
	if err := r.client.Create(ctx, review); err != nil {
		return false, err
	}
	r.answers.Set(request, review.Status.Allowed, answerLasts)
	return review.Status.Allowed, nil
}
