package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	jsonpatch "gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Admit puts a validating webhook on loopback in front of a resource of any group, such as "pods/eviction",
// and returns once it is in force. decide sees creations, updates and deletions. It lasts until Reset.
func (s *Sandbox) Admit(ctx context.Context, resource string, decide func(admission.Request) admission.Response) error {
	// The API server gives no sign that it has loaded a webhook, except by calling it.
	name, called := "webhook-"+rand.String(5), make(chan struct{})
	markCalled := sync.OnceFunc(func() { close(called) })
	config := s.serveWebhook(func(request admission.Request) admission.Response {
		if request.Resource.Resource != "podtemplates" {
			return decide(request)
		}
		markCalled()
		return admission.Allowed("")
	})
	err := s.Client.Create(ctx, &registration.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registration.ValidatingWebhook{{
			Name: "test.sandbox.sluice.dev", ClientConfig: config, Rules: rules(registration.OperationAll, resource, "podtemplates"),
			SideEffects: new(registration.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	})
	if err != nil {
		return err
	}
	return Await(ctx, func() error {
		probe := &corev1.PodTemplate{ObjectMeta: meta(name), Template: podTemplate(name)}
		err := s.Client.Create(ctx, probe, client.DryRunAll)
		select {
		case <-called:
			return nil
		default:
			return errors.Join(errors.New("the API server does not call the webhook"), err)
		}
	})
}

func (s *Sandbox) serveWebhook(decide func(admission.Request) admission.Response) registration.WebhookClientConfig {
	url := s.serve(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		return decide(request)
	})})
	return registration.WebhookClientConfig{URL: &url, CABundle: s.credentials.certificate}
}

func rules(operation registration.OperationType, resources ...string) []registration.RuleWithOperations {
	return []registration.RuleWithOperations{{
		Operations: []registration.OperationType{operation},
		Rule:       registration.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: resources},
	}}
}

// A workload's first pods are bound as they are admitted. Nothing in the template constrains the
// scheduler, so the pods that replace them are free to go anywhere.
const (
	placerName  = "sandbox-placer"
	placedLabel = "sandbox.sluice.dev/placed"
	// FirstNodesAnnotation on a pod template lists the nodes of its first pods.
	FirstNodesAnnotation = "sandbox.sluice.dev/first-nodes"
)

type placer struct {
	mutex sync.Mutex
	// placed counts pods by the value of placedLabel, which is unique to a workload.
	placed map[string]int
}

func (p *placer) admit(request admission.Request) admission.Response {
	var pod metav1.PartialObjectMetadata
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	nodes := strings.Split(pod.Annotations[FirstNodesAnnotation], ",")
	p.mutex.Lock()
	defer p.mutex.Unlock()
	i := p.placed[pod.Labels[placedLabel]]
	if i >= len(nodes) {
		return admission.Allowed("")
	}
	if !*request.DryRun {
		p.placed[pod.Labels[placedLabel]]++
	}
	if ordinal, err := strconv.Atoi(pod.Labels[appsv1.PodIndexLabel]); err == nil {
		i = ordinal % len(nodes)
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/nodeName", nodes[i]))
}

func (s *Sandbox) startPlacer(ctx context.Context) error {
	err := s.Client.Create(ctx, &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: placerName},
		Webhooks: []registration.MutatingWebhook{{
			Name: "placer.sandbox.sluice.dev", Rules: rules(registration.Create, "pods"),
			ClientConfig: s.serveWebhook((&placer{placed: map[string]int{}}).admit),
			ObjectSelector: &metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: placedLabel, Operator: metav1.LabelSelectorOpExists}},
			},
			SideEffects: new(registration.SideEffectClassNoneOnDryRun), AdmissionReviewVersions: []string{"v1"},
		}},
	})
	if err != nil {
		return err
	}
	return Await(ctx, func() error {
		probe := Pod("probe").Label(placedLabel, "probe").Annotate(FirstNodesAnnotation, "probe").Obj()
		if err := s.Client.Create(ctx, probe, client.DryRunAll); err != nil || probe.Spec.NodeName != "" {
			return err
		}
		return fmt.Errorf("the API server does not call webhook %s", placerName)
	})
}
