package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Call is a request on its way through a Proxy.
type Call struct {
	Method string
	// Resource is such as "nodes" or "pods/eviction". It is empty for discovery.
	Resource, Namespace, Name string
	Watch                     bool
	Body                      []byte
}

// IsWrite tells whether the call changes an object that matters: leases, Events and access reviews do not count.
func (c Call) IsWrite() bool {
	return c.Method != http.MethodGet && c.Resource != "leases" && c.Resource != "events" && c.Resource != accessReviews
}

// Fault says what happens to a call. The zero value lets it through.
type Fault struct {
	// Before runs first, and may block to hold the call back.
	Before func()
	// Status answers the call with this error code. The API server never sees it.
	Status int
	// RetryAfter is sent with Status, in seconds.
	RetryAfter int
	// After runs once the API server has answered, before the caller hears of it.
	After func()
	// LoseReply lets the call take effect, and then breaks the stream.
	LoseReply bool
}

// Rule chooses the fault for a call. Calls arrive concurrently.
type Rule func(Call) Fault

// Nth gives a fault to the nth call that matches, counting from one. Nth(3, Call.IsWrite, fault) hits the third write.
func Nth(n int, match func(Call) bool, fault Fault) Rule {
	var seen atomic.Int64
	return func(call Call) Fault {
		if match(call) && seen.Add(1) == int64(n) {
			return fault
		}
		return Fault{}
	}
}

// Proxy stands in front of the API server on loopback, and passes each caller's own token on.
type Proxy struct {
	URL string

	forward *httputil.ReverseProxy
	rule    atomic.Pointer[Rule]
	lag     atomic.Int64
}

// StartProxy starts a proxy that lets everything through until it is told otherwise.
func (s *Sandbox) StartProxy() (*Proxy, error) {
	target, err := url.Parse(s.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(s.Config))
	if err != nil {
		return nil, err
	}
	p := &Proxy{}
	p.forward = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			if isWatch(response.Request) {
				response.Body = p.lagged(response.Body)
			}
			return nil
		},
	}
	p.Reset()
	p.URL = s.serve(http.HandlerFunc(p.handle))
	return p, nil
}

// Intercept replaces the rule.
func (p *Proxy) Intercept(rule Rule) { p.rule.Store(&rule) }

// LagWatches delays every watch event. Setting it back to zero also lets go of the events that are held.
func (p *Proxy) LagWatches(lag time.Duration) { p.lag.Store(int64(lag)) }

// Reset ends all faults.
func (p *Proxy) Reset() {
	p.Intercept(func(Call) Fault { return Fault{} })
	p.LagWatches(0)
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	call := parseCall(r, body)
	fault := (*p.rule.Load())(call)
	if fault.Before != nil {
		fault.Before()
	}
	switch {
	case fault.Status != 0:
		refuse(w, call, fault)
	case call.Watch || fault.After == nil && !fault.LoseReply:
		p.forward.ServeHTTP(w, r)
	default:
		reply := httptest.NewRecorder()
		p.forward.ServeHTTP(reply, r)
		if fault.After != nil {
			fault.After()
		}
		if fault.LoseReply {
			panic(http.ErrAbortHandler) // This is how net/http is told to break a stream.
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // The caller may be dead.
	}
}

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

func parseCall(r *http.Request, body []byte) Call {
	call := Call{Method: r.Method, Watch: isWatch(r), Body: body}
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	prefix := 3 // apis/GROUP/VERSION, or api/VERSION
	if parts[0] == "api" {
		prefix--
	}
	parts = parts[min(prefix, len(parts)):]
	if len(parts) > 2 && parts[0] == "namespaces" {
		call.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "", "")
	call.Resource, call.Name = path.Join(parts[0], parts[2]), parts[1]
	return call
}

func refuse(w http.ResponseWriter, call Call, fault Fault) {
	status := apierrors.NewGenericServerResponse(fault.Status, call.Method, schema.GroupResource{Resource: call.Resource},
		call.Name, "a fault of the sandbox's proxy", fault.RetryAfter, false).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	if fault.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
	}
	w.WriteHeader(fault.Status)
	_ = json.NewEncoder(w).Encode(status) // The caller may be dead.
}

// lagged reads ahead, so that each event is late by the lag rather than by the sum of those before it.
func (p *Proxy) lagged(body io.ReadCloser) io.ReadCloser {
	type chunk struct {
		data    []byte
		arrived time.Time
	}
	chunks := make(chan chunk, 4096)
	reader, writer := io.Pipe()
	go func() {
		defer close(chunks)
		buffer := make([]byte, 32<<10)
		for {
			n, err := body.Read(buffer)
			chunks <- chunk{bytes.Clone(buffer[:n]), time.Now()}
			if err != nil {
				return
			}
		}
	}()
	go func() {
		defer writer.Close()
		for chunk := range chunks {
			for time.Since(chunk.arrived) < time.Duration(p.lag.Load()) {
				time.Sleep(10 * time.Millisecond)
			}
			if _, err := writer.Write(chunk.data); err != nil {
				body.Close()
			}
		}
		body.Close()
	}()
	return reader
}
