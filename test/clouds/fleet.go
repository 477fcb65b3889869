// Package clouds has stand-ins for the owners of machines. Three are loopback servers that the clouds' real SDKs
// talk to, and one plays Cluster API's controllers on a sandbox. Where an API's documents leave a doubt, a stand-in
// does what would hurt most: a repeated termination lowers a size again, a recreated machine keeps its creation time,
// and a group that is too large ends machines of its own choice.
package clouds

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// Account says whose credentials a Secret holds.
type Account string

const (
	// Owner has the machines.
	Owner Account = "owner"
	// Stranger can sign in, and has other machines.
	Stranger Account = "stranger"
	// Revoked cannot sign in. The refusal quotes the credentials.
	Revoked Account = "revoked"
)

// Confidential is part of every credential and token.
const Confidential = "c0nfidential"

// pageSize is small, so that a hundred machines take several pages.
const pageSize = 30

// Cloud is a stand-in. Machines go by the names of their nodes.
type Cloud interface {
	// Provider is the spec that uses the Secret.
	Provider() v1alpha1.Provider
	Secret(Account) *corev1.Secret
	// Group makes a group of machines, and returns their Nodes for the caller to create.
	Group(name string, minimum int, nodes ...string) ([]*corev1.Node, error)
	// Census returns the size that a group is meant to have, and those of its first machines that have not ended.
	Census(group string) (size int, alive []string, err error)
	// Advance completes the work that has been accepted, and brings each group to its size.
	Advance() error
	// Refuse says whether attempts to delete a machine fail.
	Refuse(node string, refuse bool)
	// Intercept replaces the rule that chooses faults. A read has the method GET, whatever the API uses.
	Intercept(sandbox.Rule)
	// Calls returns the requests so far, other than those that sign in.
	Calls() []sandbox.Call
	Close()
}

type state int

const (
	running state = iota
	failed
	repairing
	deleting
	recreating
	// parked is out of service, and no part of its group's size.
	parked
	ended
)

type machine struct {
	name  string
	group *group
	// serial makes the machine's ID.
	serial           int
	state            state
	first            bool
	created, started time.Time
	// changed is when deletion or recreation was accepted.
	changed time.Time
}

type group struct {
	name          string
	size, minimum int
	tags          map[string]string
	version       int
}

// faults records calls, and chooses what happens to them.
type faults struct {
	mutex   sync.Mutex
	rule    sandbox.Rule
	calls   []sandbox.Call
	refused sync.Map
}

func (f *faults) Intercept(rule sandbox.Rule) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.rule = rule
}

func (f *faults) Calls() []sandbox.Call {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.calls)
}

func (f *faults) Refuse(node string, refuse bool) { f.refused.Store(node, refuse) }

func (f *faults) refuses(node string) bool {
	refuse, _ := f.refused.Load(node)
	return refuse == true
}

func (f *faults) choose(call sandbox.Call) sandbox.Fault {
	f.mutex.Lock()
	rule := f.rule
	f.calls = append(f.calls, call)
	f.mutex.Unlock()
	if rule == nil {
		return sandbox.Fault{}
	}
	return rule(call)
}

// fleet is the state behind a loopback server.
type fleet struct {
	faults
	kind   v1alpha1.ProviderType
	server *httptest.Server
	// providerID and refusal are in the cloud's own forms.
	providerID func(*machine) string
	refusal    func(w http.ResponseWriter, status int)

	lock     sync.Mutex
	groups   map[string]*group
	machines []*machine
	lag      time.Duration
}

func (f *fleet) Close() { f.server.Close() }

func (f *fleet) Provider() v1alpha1.Provider { return providerOf(f.kind) }

func providerOf(kind v1alpha1.ProviderType) v1alpha1.Provider {
	return v1alpha1.Provider{Type: kind, SecretName: "cloud"}
}

func secretOf(values map[string]string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: "cloud"}, Data: map[string][]byte{}}
	for key, value := range values {
		secret.Data[key] = []byte(value)
	}
	return secret
}

func (f *fleet) Group(name string, minimum int, names ...string) ([]*corev1.Node, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	g := &group{name: name, size: len(names), minimum: minimum, tags: map[string]string{"min": strconv.Itoa(minimum)}}
	if f.groups == nil {
		f.groups = map[string]*group{}
	}
	f.groups[name] = g
	nodes := make([]*corev1.Node, len(names))
	for i, node := range names {
		m := f.launch(g, node)
		m.first, m.created = true, m.created.Add(-time.Hour)
		nodes[i] = sandbox.Node(node).Label("pool", name).ProviderID(f.providerID(m)).Obj()
	}
	return nodes, nil
}

func (f *fleet) launch(g *group, name string) *machine {
	m := &machine{name: name, group: g, serial: len(f.machines), created: time.Now(), started: time.Now()}
	f.machines = append(f.machines, m)
	return m
}

func (f *fleet) Census(name string) (size int, alive []string, err error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, m := range f.members(name) {
		if m.first {
			alive = append(alive, m.name)
		}
	}
	return f.groups[name].size, alive, nil
}

func (f *fleet) Advance() error {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, m := range f.machines {
		switch {
		case m.state == repairing && f.refuses(m.name):
			m.state = failed
		case m.state == repairing:
			m.state = running
		case m.state == deleting:
			m.state = ended
		case m.state == recreating:
			m.state = ended
			f.launch(m.group, m.name).created = m.created
		}
	}
	for _, g := range f.groups {
		members := slices.DeleteFunc(f.members(g.name), func(m *machine) bool { return m.state == parked })
		for n := len(members); n < g.size; n++ {
			f.launch(g, fmt.Sprintf("%s-new-%d", g.name, len(f.machines)))
		}
		for _, m := range members[min(max(g.size, 0), len(members)):] {
			m.state = ended
		}
	}
	return nil
}

// Lag makes reads go on showing a machine as running, and as part of its group's size, for this long after its deletion was accepted.
func (f *fleet) Lag(lag time.Duration) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.lag = lag
}

func (f *fleet) shown(m *machine) state {
	if (m.state == deleting || m.state == recreating) && time.Since(m.changed) < f.lag {
		return running
	}
	return m.state
}

// shownSize is a group's size with the deletions that reads do not show yet.
func (f *fleet) shownSize(g *group) int {
	return g.size + len(f.where(func(m *machine) bool { return m.group == g && m.state == deleting && f.shown(m) == running }))
}

func (m *machine) beginDeletion() {
	m.state, m.changed = deleting, time.Now()
	m.group.size--
	m.group.version++
}

// where returns the machines that have not ended and that match.
func (f *fleet) where(match func(*machine) bool) []*machine {
	return slices.DeleteFunc(slices.Clone(f.machines), func(m *machine) bool { return m.state == ended || !match(m) })
}

func (f *fleet) members(group string) []*machine {
	return f.where(func(m *machine) bool { return m.group.name == group })
}

// serve answers one call under the lock, with whatever fault the rule chooses.
func (f *fleet) serve(w http.ResponseWriter, write bool, operation string, answer func(http.ResponseWriter)) {
	call := sandbox.Call{Method: http.MethodGet, Resource: operation}
	if write {
		call.Method = http.MethodPost
	}
	fault := f.choose(call)
	if fault.Before != nil {
		fault.Before()
	}
	if fault.Status != 0 {
		if fault.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		}
		f.refusal(w, fault.Status)
		return
	}
	// The reply is buffered until the handler returns, unless it is long, and replies to writes are short.
	func() {
		f.lock.Lock()
		defer f.lock.Unlock()
		answer(w)
	}()
	if fault.After != nil {
		fault.After()
	}
	if fault.LoseReply {
		panic(http.ErrAbortHandler)
	}
}

// page returns the page that a token names, and the token of the next, if there is one.
func page[T any](items []T, token string) (_ []T, next string) {
	start, _ := strconv.Atoi(token)
	items = items[min(start, len(items)):]
	if len(items) > pageSize {
		return items[:pageSize], strconv.Itoa(start + pageSize)
	}
	return items, ""
}
