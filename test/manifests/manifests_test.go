// Package manifests checks what config/ ships, as far as that takes no cluster.
package manifests

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-operator/sluice/hack/render"
)

const root = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheInstallHasEveryCRDAndTheGivenImage(t *testing.T) {
	g := NewWithT(t)
	installer := must(render.Write(must(render.Install(root, "team/sluice:2"))...))
	g.Expect(string(installer)).To(ContainSubstring("image: team/sluice:2\n"))
	objects := must(render.Read(installer))
	g.Expect(objects[0].GetKind()).To(Equal("Namespace"))
	g.Expect(must(render.CRDs(objects))).To(HaveLen(len(must(render.Files(root + "/config/crd/bases/*.yaml")))))
}

func TestArgoCDGetsAScriptForEachKindAndKeepsItsSettings(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.CopyFS(dir+"/sluice", os.DirFS(root+"/config/argocd"))).To(Succeed())
	write(g, dir+"/kustomization.yaml", "{resources: [argocd.yaml], components: [sluice]}")
	write(g, dir+"/argocd.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {admin.enabled: 'false'}}")
	settings := must(render.Objects(dir))[0].Object["data"]
	g.Expect(settings).To(HaveKey("admin.enabled"))
	for _, crd := range must(render.CRDs(must(render.Objects(root + "/config/crd")))) {
		g.Expect(settings).To(HaveKey("resource.customizations.health.sluice.dev_" + crd.Spec.Names.Kind))
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.CopyFS(dir, os.DirFS("testdata"))).To(Succeed())
	write(g, dir+"/rules.yaml", string(must(render.Write(monitoring("PrometheusRule").Object["spec"]))))
	promtool(g, dir, "test", "rules", "alerts_test.yaml")

	cases := string(must(os.ReadFile("testdata/alerts_test.yaml")))
	for line := range strings.Lines(string(must(os.ReadFile(dir + "/rules.yaml")))) {
		if _, name, ok := strings.Cut(line, "alert: "); ok {
			g.Expect(cases).To(MatchRegexp(`alertname: %s\s+exp_alerts:`, name), "no test makes this alert fire")
		}
	}
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	g := NewWithT(t)
	text, _, _ := unstructured.NestedString(monitoring("ConfigMap").Object, "data", "sluice.json")
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	g.Expect(json.Unmarshal([]byte(text), &dashboard)).To(Succeed())
	g.Expect(dashboard.Panels).To(HaveEach(HaveField("Targets", Not(BeEmpty()))))
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules += "  - record: panel\n    expr: '" + strings.ReplaceAll(target.Expr, "$__rate_interval", "5m") + "'\n"
		}
	}
	dir := t.TempDir()
	write(g, dir+"/rules.yaml", rules)
	promtool(g, dir, "check", "rules", "--lint=none", "rules.yaml")
}

func TestTheServiceMonitorSelectsTheMetricsService(t *testing.T) {
	g := NewWithT(t)
	monitor := monitoring("ServiceMonitor")
	selector, _, _ := unstructured.NestedStringMap(monitor.Object, "spec", "selector", "matchLabels")
	endpoints, _, _ := unstructured.NestedSlice(monitor.Object, "spec", "endpoints")
	service := ofKind(must(render.Install(root, "")), "Service")
	ports, _, _ := unstructured.NestedSlice(service.Object, "spec", "ports")
	g.Expect(selector).NotTo(BeEmpty())
	for key, value := range selector {
		g.Expect(service.GetLabels()).To(HaveKeyWithValue(key, value))
	}
	g.Expect(endpoints).To(ConsistOf(HaveKeyWithValue("port", ports[0].(map[string]any)["name"])))
}

func monitoring(kind string) *unstructured.Unstructured {
	return ofKind(must(render.Objects(root+"/config/prometheus")), kind)
}

func ofKind(objects []*unstructured.Unstructured, kind string) *unstructured.Unstructured {
	for _, object := range objects {
		if object.GetKind() == kind {
			return object
		}
	}
	panic("there is no " + kind)
}

func write(g Gomega, path, text string) {
	g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
}

func promtool(g Gomega, dir string, args ...string) {
	program := must(filepath.Abs(root + "/bin/tools/promtool"))
	g.Expect(program).To(BeAnExistingFile(), "run make bin/tools/promtool")
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}
