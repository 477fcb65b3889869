package clouds

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

const (
	gceProject = "shop-prod"
	gceRegion  = "europe-west4"
)

var (
	gceFilter    = regexp.MustCompile(`^\w+ eq "(.*)"$`)
	gceRequestID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	signingKey   = sync.OnceValue(func() []byte {
		key, _ := rsa.GenerateKey(rand.Reader, 2048) // Only a bad size fails.
		return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	})
)

// GCE speaks Compute Engine's API, and issues tokens to service accounts.
type GCE struct {
	fleet
	// location is that of every group: "zones/NAME" or "regions/NAME".
	location string
	// operations are those of requests that had an ID.
	operations []*compute.Operation
}

// NewGCE starts the server. Regional groups spread over two zones.
func NewGCE(regional bool) *GCE {
	g := &GCE{location: "zones/" + gceRegion + "-a"}
	if regional {
		g.location = "regions/" + gceRegion
	}
	g.kind = v1alpha1.ProviderGCE
	g.providerID = func(m *machine) string { return fmt.Sprintf("gce://%s/%s/%s", gceProject, g.zoneOf(m), m.name) }
	g.refusal = func(w http.ResponseWriter, status int) {
		if status == http.StatusTooManyRequests {
			gceError(w, http.StatusForbidden, "rateLimitExceeded")
		} else {
			gceError(w, status, "backendError")
		}
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /token", signInServiceAccount)
	manager := g.location + "/instanceGroupManagers/{group}"
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET zones/{zone}/instances":                 g.listInstances,
		"GET zones/{zone}/instances/{name}":          g.getInstance,
		"GET " + g.location + "/autoscalers/{group}": g.getAutoscaler,
		"GET " + g.location + "/operations":          g.listOperations,
		"GET " + manager:                             g.getManager,
		"POST " + manager + "/listManagedInstances":  g.listManaged,
		"POST " + manager + "/deleteInstances":       g.change((*machine).beginDeletion),
		"POST " + manager + "/recreateInstances":     g.change(func(m *machine) { m.state, m.changed = recreating, time.Now() }),
	} {
		method, path, _ := strings.Cut(pattern, " ")
		write := method == http.MethodPost && !strings.HasSuffix(path, "listManagedInstances")
		routes.HandleFunc(method+" /compute/v1/projects/{project}/"+path, func(w http.ResponseWriter, r *http.Request) {
			g.serve(w, write, pattern, func(w http.ResponseWriter) {
				switch name := r.PathValue("group"); {
				case r.PathValue("project") != gceProject || name != "" && g.groups[name] == nil:
					gceError(w, http.StatusNotFound, "notFound")
				case !bears(r, Owner):
					gceError(w, http.StatusForbidden, "forbidden")
				default:
					handle(w, r)
				}
			})
		})
	}
	g.server = httptest.NewServer(routes)
	return g
}

// Secret implements Cloud.
func (g *GCE) Secret(account Account) *corev1.Secret {
	key, _ := json.Marshal(map[string]string{ // A map of strings always encodes.
		"type": "service_account", "client_email": string(account), "private_key_id": Confidential,
		"private_key": string(signingKey()), "token_uri": g.server.URL + "/token",
	})
	return secretOf(map[string]string{"credentials.json": string(key), "GCE_ENDPOINT": g.server.URL + "/compute/v1"})
}

func signInServiceAccount(w http.ResponseWriter, r *http.Request) {
	var claims struct{ Iss Account }
	_, rest, _ := strings.Cut(r.FormValue("assertion"), ".")
	payload, _, _ := strings.Cut(rest, ".")
	if json.NewDecoder(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(payload))).Decode(&claims) != nil || claims.Iss == Revoked {
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant", "error_description": "not valid: " + Confidential})
		return
	}
	issue(w, claims.Iss)
}

func (g *GCE) zoneOf(m *machine) string {
	if strings.HasPrefix(g.location, "regions/") && m.name[len(m.name)-1]%2 == 0 {
		return gceRegion + "-b"
	}
	return gceRegion + "-a"
}

func (g *GCE) pathOf(m *machine) string { return "zones/" + g.zoneOf(m) + "/instances/" + m.name }

// filterOf returns what a list's one filtered field must match.
func filterOf(r *http.Request) *regexp.Regexp {
	return regexp.MustCompile("^" + gceFilter.ReplaceAllString(r.FormValue("filter"), "$1") + "$")
}

func (g *GCE) listOperations(w http.ResponseWriter, r *http.Request) {
	ids := filterOf(r)
	var result compute.OperationList
	found := slices.DeleteFunc(slices.Clone(g.operations), func(o *compute.Operation) bool { return !ids.MatchString(o.ClientOperationId) })
	result.Items, result.NextPageToken = page(found, r.FormValue("pageToken"))
	reply(w, http.StatusOK, result)
}

func (g *GCE) listInstances(w http.ResponseWriter, r *http.Request) {
	names := filterOf(r)
	var result compute.InstanceList
	found := g.where(func(m *machine) bool { return g.zoneOf(m) == r.PathValue("zone") && names.MatchString(m.name) })
	found, result.NextPageToken = page(found, r.FormValue("pageToken"))
	for _, m := range found {
		result.Items = append(result.Items, g.instance(m))
	}
	reply(w, http.StatusOK, result)
}

func (g *GCE) getInstance(w http.ResponseWriter, r *http.Request) {
	if found := g.where(func(m *machine) bool { return strings.HasSuffix(r.URL.Path, g.pathOf(m)) }); len(found) > 0 {
		reply(w, http.StatusOK, g.instance(found[0]))
	} else {
		gceError(w, http.StatusNotFound, "notFound")
	}
}

func (g *GCE) instance(m *machine) *compute.Instance {
	return &compute.Instance{
		Name: m.name, CreationTimestamp: m.created.Format(time.RFC3339Nano), LastStartTimestamp: m.started.Format(time.RFC3339Nano),
		Metadata: &compute.Metadata{Items: []*compute.MetadataItems{
			{Key: "created-by", Value: new("projects/123456789/" + g.location + "/instanceGroupManagers/" + m.group.name)},
		}},
	}
}

func (g *GCE) getManager(w http.ResponseWriter, r *http.Request) {
	group := g.groups[r.PathValue("group")]
	manager := compute.InstanceGroupManager{TargetSize: int64(g.shownSize(group)), Status: &compute.InstanceGroupManagerStatus{}}
	if group.minimum > 0 {
		manager.Status.Autoscaler = fmt.Sprintf("%s/compute/v1/projects/%s/%s/autoscalers/%s", g.server.URL, gceProject, g.location, group.name)
	}
	reply(w, http.StatusOK, manager)
}

func (g *GCE) getAutoscaler(w http.ResponseWriter, r *http.Request) {
	minimum := int64(g.groups[r.PathValue("group")].minimum)
	reply(w, http.StatusOK, compute.Autoscaler{AutoscalingPolicy: &compute.AutoscalingPolicy{Mode: "ONLY_SCALE_OUT", MinNumReplicas: minimum}})
}

func (g *GCE) listManaged(w http.ResponseWriter, r *http.Request) {
	members, next := page(g.members(r.PathValue("group")), r.FormValue("pageToken"))
	result := compute.InstanceGroupManagersListManagedInstancesResponse{NextPageToken: next}
	for _, m := range members {
		result.ManagedInstances = append(result.ManagedInstances, &compute.ManagedInstance{
			Instance:      fmt.Sprintf("%s/compute/v1/projects/%s/%s", g.server.URL, gceProject, g.pathOf(m)),
			CurrentAction: map[state]string{running: "NONE", deleting: "DELETING", recreating: "RECREATING"}[g.shown(m)],
		})
	}
	reply(w, http.StatusOK, result)
}

// change schedules an action for the instances in the body.
func (g *GCE) change(schedule func(*machine)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.URL.Query().Get("requestId")
		var request compute.InstanceGroupManagersDeleteInstancesRequest
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Instances) > 1000 || id != "" && !gceRequestID.MatchString(id) {
			gceError(w, http.StatusBadRequest, "invalid")
			return
		}
		if n := slices.IndexFunc(g.operations, func(o *compute.Operation) bool { return o.ClientOperationId == id }); n >= 0 {
			reply(w, http.StatusOK, g.operations[n])
			return
		}
		valid := slices.DeleteFunc(g.members(r.PathValue("group")), func(m *machine) bool {
			return m.state == deleting || g.refuses(m.name) || !slices.Contains(request.Instances, g.pathOf(m))
		})
		operation := &compute.Operation{Status: "DONE", ClientOperationId: id, InsertTime: time.Now().Format(time.RFC3339Nano)}
		if id != "" {
			g.operations = append(g.operations, operation)
		}
		if len(valid) < len(request.Instances) && !request.SkipInstancesOnValidationError {
			valid, operation.Error = nil, &compute.OperationError{Errors: []*compute.OperationErrorErrors{{Code: "INVALID_USAGE", Message: "not a member"}}}
		}
		for _, m := range valid {
			schedule(m)
		}
		reply(w, http.StatusOK, operation)
	}
}

func gceError(w http.ResponseWriter, status int, reason string) {
	type failure struct {
		Code    int                   `json:"code"`
		Message string                `json:"message"`
		Errors  []googleapi.ErrorItem `json:"errors"`
	}
	reply(w, status, map[string]failure{"error": {status, "The request ended with " + reason, []googleapi.ErrorItem{{Reason: reason}}}})
}
