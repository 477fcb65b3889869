package source

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// Bounds of the pause after an API has asked to slow down.
const (
	firstPause   = time.Second
	longestGuess = time.Minute
	longestPause = 15 * time.Minute
)

var calls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "sluice_provider_calls_total",
	Help: "Calls to a provider, each for one or more machines, by operation (inspect, delete, repair) and result (ok, error, throttled).",
}, []string{"provider", "operation", "result"})

// guard stands between the reconcilers and one provider.
type guard struct {
	inner    provider.Provider
	kind     v1alpha1.ProviderType
	redactor *strings.Replacer
	*deletions

	mutex  sync.Mutex
	pauses map[string]pause
}

// deletions is what the providers of one type share, since different credentials can reach the same group.
type deletions struct {
	// turn lets one deletion at a time count what its group can spare. It is nil where there are no groups.
	turn chan struct{}
	// ledger is nil where a read always shows the last write.
	ledger *ledger
}

func newDeletions(kind v1alpha1.ProviderType, settle time.Duration) *deletions {
	switch kind {
	case v1alpha1.ProviderNodeObject:
		return &deletions{}
	case v1alpha1.ProviderClusterAPI:
		return &deletions{turn: make(chan struct{}, 1)}
	}
	return &deletions{turn: make(chan struct{}, 1), ledger: newLedger(settle)}
}

// pause is kept for each operation, since clouds limit reads and writes apart.
type pause struct {
	cause  error
	length time.Duration
	until  time.Time
}

type repairGuard struct{ *guard }

// expose returns the guard as a Repairer only if its provider is one.
func (g *guard) expose() provider.Provider {
	g.pauses = map[string]pause{}
	if _, ok := g.inner.(provider.Repairer); ok {
		return repairGuard{g}
	}
	return g
}

func (g *guard) Inspect(ctx context.Context, machines []provider.Machine, replace bool) []provider.Report {
	reports := make([]provider.Report, len(machines))
	for i, err := range g.call("inspect", len(machines), func() []error {
		reports = g.inner.Inspect(ctx, machines, replace)
		errs := make([]error, len(reports))
		for i, report := range reports {
			errs[i] = report.Err
		}
		return errs
	}) {
		reports[i].Err = err
	}
	if g.ledger != nil {
		g.ledger.see(machines, reports, replace)
	}
	return reports
}

func (g *guard) Delete(ctx context.Context, machines []provider.Machine, replace bool) []error {
	if g.turn != nil {
		select {
		case g.turn <- struct{}{}:
			defer func() { <-g.turn }()
		case <-ctx.Done():
			return slices.Repeat([]error{ctx.Err()}, len(machines))
		}
	}
	send := func(due []provider.Machine) []error {
		return g.call("delete", len(due), func() []error { return g.inner.Delete(ctx, due, replace) })
	}
	if g.ledger != nil {
		return g.ledger.delete(machines, replace, send)
	}
	return send(machines)
}

func (g repairGuard) Repair(ctx context.Context, machine provider.Machine) error {
	return g.call("repair", 1, func() []error { return []error{g.inner.(provider.Repairer).Repair(ctx, machine)} })[0]
}

// call runs an operation on n machines, unless the API has asked for a pause.
func (g *guard) call(operation string, n int, do func() []error) []error {
	g.mutex.Lock()
	last := g.pauses[operation]
	g.mutex.Unlock()
	if n == 0 || time.Now().Before(last.until) {
		return slices.Repeat([]error{last.cause}, n)
	}
	errs, result, next := do(), "ok", pause{}
	for i, err := range errs {
		errs[i] = g.redact(err)
		if asked, throttled := provider.Throttled(err); throttled {
			guess := min(max(2*last.length, firstPause), longestGuess)
			result, next = "throttled", pause{cause: errs[i], length: min(max(asked, guess), longestPause)}
		} else if err != nil && result == "ok" {
			result = "error"
		}
	}
	calls.WithLabelValues(string(g.kind), operation, result).Inc()
	next.until = time.Now().Add(next.length)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if next.cause != nil || g.pauses[operation].until.Before(next.until) {
		g.pauses[operation] = next
	}
	return errs
}

// redactorOf hides the Secret's confidential values, should an API quote one in a message.
func redactorOf(secret *corev1.Secret) *strings.Replacer {
	var pairs []string
	for _, key := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET"} {
		if value := (provider.Settings{Secret: secret}).Get(key); value != "" {
			pairs = append(pairs, value, "["+key+"]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// redact also cuts the chain, so that nothing can unwrap its way to a request.
func (g *guard) redact(err error) error {
	if err == nil {
		return nil
	}
	return provider.Reword(err, g.redactor.Replace(err.Error()))
}
