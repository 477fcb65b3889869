package clouds

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

const (
	azureSubscription = "11111111-2222-3333-4444-555555555555"
	azureGroup        = "MC_Nodes"
	azureCompute      = "/subscriptions/" + azureSubscription + "/resourceGroups/" + azureGroup + "/providers/Microsoft.Compute/"
)

// Layout is how Azure holds a group's VMs.
type Layout int

const (
	Uniform Layout = iota
	Flexible
	Single
)

// Azure speaks Resource Manager's compute API, and the part of Entra ID that issues tokens.
type Azure struct {
	fleet
	layout Layout
	edit   func(*armcompute.VirtualMachineScaleSetVMProperties)
}

// NewAzure starts the server.
func NewAzure(layout Layout) *Azure {
	a := &Azure{layout: layout}
	a.kind = v1alpha1.ProviderAzure
	a.providerID = func(m *machine) string {
		prefix := "azure://" + azureCompute
		if m.serial%2 == 1 {
			prefix = strings.Replace(prefix, azureGroup, strings.ToLower(azureGroup), 1)
		}
		if layout == Uniform {
			prefix += "virtualMachineScaleSets/" + m.group.name + "/"
		}
		return prefix + "virtualMachines/" + a.nameOf(m)
	}
	a.refusal = func(w http.ResponseWriter, status int) { azureError(w, status, "OperationNotAllowed") }
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", a.discover)
	routes.HandleFunc("POST /{tenant}/oauth2/v2.0/token", a.signIn)
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request){
		"GET virtualMachines":                                    a.listVMs,
		"GET virtualMachines/{vm}":                               a.getVM,
		"DELETE virtualMachines/{vm}":                            a.change(a.remove),
		"POST virtualMachines/{vm}/reapply":                      a.change(repair),
		"GET virtualMachineScaleSets/{set}":                      a.getSet,
		"PATCH virtualMachineScaleSets/{set}":                    a.updateSet,
		"GET virtualMachineScaleSets/{set}/virtualMachines":      a.listInstances,
		"GET virtualMachineScaleSets/{set}/virtualMachines/{vm}": a.getInstance,
		"POST virtualMachineScaleSets/{set}/delete":              a.change(a.remove),
		"POST virtualMachineScaleSets/{set}/manualupgrade":       a.change(repair),
	} {
		method, path, _ := strings.Cut(pattern, " ")
		routes.HandleFunc(method+" /subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.Compute/"+path, a.gate(pattern, handle))
	}
	a.server = httptest.NewTLSServer(routes)
	return a
}

// Secret implements Cloud.
func (a *Azure) Secret(account Account) *corev1.Secret {
	return secretOf(map[string]string{
		"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": string(account), "AZURE_CLIENT_SECRET": Confidential,
		"AZURE_AUTHORITY_HOST": a.server.URL, "AZURE_RESOURCE_MANAGER_ENDPOINT": a.server.URL,
		"AZURE_CA_BUNDLE": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.server.Certificate().Raw})),
	})
}

// Break puts a VM in the provisioning state Failed. A repair mends it, unless the machine is refused.
func (a *Azure) Break(node string) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.where(func(m *machine) bool { return m.name == node })[0].state = failed
}

// EditInstances changes what is said of every instance of a uniform scale set.
func (a *Azure) EditInstances(edit func(*armcompute.VirtualMachineScaleSetVMProperties)) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.edit = edit
}

func (a *Azure) nameOf(m *machine) string {
	if a.layout == Uniform {
		return strconv.Itoa(m.serial)
	}
	return m.name
}

func (a *Azure) discover(w http.ResponseWriter, r *http.Request) {
	base := a.server.URL + "/" + r.PathValue("tenant")
	reply(w, http.StatusOK, map[string]string{
		"issuer": base + "/v2.0", "authorization_endpoint": base + "/oauth2/v2.0/authorize", "token_endpoint": base + "/oauth2/v2.0/token",
	})
}

func (a *Azure) signIn(w http.ResponseWriter, r *http.Request) {
	proof := r.FormValue("client_secret") + r.FormValue("client_assertion")
	if Account(r.FormValue("client_id")) == Revoked || proof != Confidential {
		reply(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client", "error_description": "AADSTS7000215: not valid: " + proof})
		return
	}
	issue(w, Account(r.FormValue("client_id")))
}

// gate makes the checks of Resource Manager itself.
func (a *Azure) gate(operation string, handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a.serve(w, r.Method != http.MethodGet, operation, func(w http.ResponseWriter) {
			switch set := r.PathValue("set"); {
			case !bears(r, Owner) || r.PathValue("subscription") != azureSubscription:
				azureError(w, http.StatusNotFound, "SubscriptionNotFound")
			case !strings.EqualFold(r.PathValue("group"), azureGroup):
				azureError(w, http.StatusNotFound, "ResourceGroupNotFound")
			case set != "" && a.groups[set] == nil:
				azureError(w, http.StatusNotFound, "ResourceNotFound")
			default:
				handle(w, r)
			}
		})
	}
}

func (a *Azure) find(set, name string) *machine {
	for _, m := range a.where(func(m *machine) bool { return a.nameOf(m) == name && (set == "" || set == m.group.name) }) {
		return m
	}
	return nil
}

func (a *Azure) provisioning(m *machine) *string {
	return new(map[state]string{running: "Succeeded", failed: "Failed", repairing: "Updating", deleting: "Deleting"}[a.shown(m)])
}

func (a *Azure) getVM(w http.ResponseWriter, r *http.Request) {
	m := a.find("", r.PathValue("vm"))
	if m == nil {
		azureError(w, http.StatusNotFound, "ResourceNotFound")
		return
	}
	reply(w, http.StatusOK, a.vm(m))
}

func setID(g *group) string { return azureCompute + "virtualMachineScaleSets/" + g.name }

func (a *Azure) listVMs(w http.ResponseWriter, r *http.Request) {
	members, next := page(a.where(func(m *machine) bool {
		return a.layout == Flexible && r.FormValue("$filter") == "'virtualMachineScaleSet/id' eq '"+setID(m.group)+"'"
	}), r.FormValue("$skiptoken"))
	result := armcompute.VirtualMachineListResult{Value: []*armcompute.VirtualMachine{}, NextLink: a.link(r, next)}
	for _, m := range members {
		result.Value = append(result.Value, a.vm(m))
	}
	reply(w, http.StatusOK, result)
}

// link returns the URL of the next page, if there is one.
func (a *Azure) link(r *http.Request, token string) *string {
	if token == "" {
		return nil
	}
	query := r.URL.Query()
	query.Set("$skiptoken", token)
	return new(a.server.URL + r.URL.Path + "?" + query.Encode())
}

func (a *Azure) vm(m *machine) *armcompute.VirtualMachine {
	properties := &armcompute.VirtualMachineProperties{ProvisioningState: a.provisioning(m), TimeCreated: &m.created}
	if a.layout == Flexible {
		properties.VirtualMachineScaleSet = &armcompute.SubResource{ID: new(setID(m.group))}
	}
	return &armcompute.VirtualMachine{Name: &m.name, Properties: properties}
}

func (a *Azure) instance(m *machine) *armcompute.VirtualMachineScaleSetVM {
	properties := &armcompute.VirtualMachineScaleSetVMProperties{ProvisioningState: a.provisioning(m), TimeCreated: &m.created, LatestModelApplied: new(true)}
	if a.edit != nil {
		a.edit(properties)
	}
	return &armcompute.VirtualMachineScaleSetVM{InstanceID: new(a.nameOf(m)), Properties: properties}
}

func (a *Azure) getInstance(w http.ResponseWriter, r *http.Request) {
	if m := a.find(r.PathValue("set"), r.PathValue("vm")); m != nil {
		reply(w, http.StatusOK, a.instance(m))
	} else {
		azureError(w, http.StatusNotFound, "NotFound")
	}
}

func (a *Azure) listInstances(w http.ResponseWriter, r *http.Request) {
	members, next := page(a.members(r.PathValue("set")), r.FormValue("$skiptoken"))
	result := armcompute.VirtualMachineScaleSetVMListResult{Value: []*armcompute.VirtualMachineScaleSetVM{}, NextLink: a.link(r, next)}
	for _, m := range members {
		result.Value = append(result.Value, a.instance(m))
	}
	reply(w, http.StatusOK, result)
}

func etag(g *group) string { return fmt.Sprintf(`"%d"`, g.version) }

// leaving counts the instances that are being deleted. They are part of the capacity until they have ended.
func (a *Azure) leaving(g *group) int {
	return len(a.where(func(m *machine) bool { return m.group == g && m.state == deleting }))
}

func (a *Azure) getSet(w http.ResponseWriter, r *http.Request) {
	g := a.groups[r.PathValue("set")]
	set := armcompute.VirtualMachineScaleSet{
		ID: new(setID(g)), Etag: new(etag(g)), Tags: map[string]*string{},
		SKU: &armcompute.SKU{Name: new("Standard_D4s_v5"), Capacity: new(int64(g.size + a.leaving(g)))},
	}
	for key, value := range g.tags {
		set.Tags[key] = &value
	}
	reply(w, http.StatusOK, set)
}

func (a *Azure) updateSet(w http.ResponseWriter, r *http.Request) {
	g := a.groups[r.PathValue("set")]
	var update struct {
		SKU  struct{ Capacity int }
		Tags map[string]string
	}
	err := json.NewDecoder(r.Body).Decode(&update)
	for _, value := range update.Tags {
		if len(value) > 256 {
			err = fmt.Errorf("a tag has %d characters", len(value))
		}
	}
	switch match := r.Header.Get("If-Match"); {
	case err != nil:
		azureError(w, http.StatusBadRequest, "InvalidParameter")
	case match != "" && match != etag(g):
		azureError(w, http.StatusPreconditionFailed, "PreconditionFailed")
	default:
		g.size, g.tags = update.SKU.Capacity-a.leaving(g), update.Tags
		g.version++
		a.getSet(w, r)
	}
}

// change starts a long-running operation on the VM in the path, or on the instances in the body.
func (a *Azure) change(start func(*machine)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := struct{ InstanceIDs []string }{[]string{r.PathValue("vm")}}
		if r.PathValue("set") != "" && json.NewDecoder(r.Body).Decode(&body) != nil {
			azureError(w, http.StatusBadRequest, "InvalidParameter")
			return
		}
		for _, name := range body.InstanceIDs {
			if a.find(r.PathValue("set"), name) == nil {
				azureError(w, http.StatusBadRequest, "InvalidParameter")
				return
			}
		}
		for _, name := range body.InstanceIDs {
			start(a.find(r.PathValue("set"), name))
		}
		w.Header().Set("Azure-AsyncOperation", a.server.URL+"/operations/1")
		w.WriteHeader(http.StatusAccepted)
	}
}

func (a *Azure) remove(m *machine) {
	if a.refuses(m.name) {
		m.state = failed
	} else {
		m.beginDeletion()
	}
}

func repair(m *machine) { m.state = repairing }

func azureError(w http.ResponseWriter, status int, code string) {
	reply(w, status, map[string]map[string]string{"error": {"code": code, "message": "The request ended with " + code}})
}
