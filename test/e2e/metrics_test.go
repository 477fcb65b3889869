package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/hack/render"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func freeAddress() string {
	GinkgoHelper()
	port, err := sandbox.FreePort()
	Expect(err).NotTo(HaveOccurred())
	return fmt.Sprint("127.0.0.1:", port)
}

func scrapeMetrics(address, token string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+"/metrics", nil)
	if err != nil {
		return "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// As the ServiceMonitor does, since the certificate is self-signed.
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("/metrics answers %s", response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

var _ = Describe("Metrics", func() {
	It("gives an authorized reader all that the alerts and the dashboard name, with no node or pod in a label", func() {
		monitoring, err := render.Objects(inProject("config/prometheus"))
		Expect(err).NotTo(HaveOccurred())
		Expect(sb.Apply(ctx, slices.DeleteFunc(monitoring, func(o *unstructured.Unstructured) bool {
			return o.GroupVersionKind().Group == "monitoring.coreos.com"
		})...)).To(Succeed())
		reader, err := sb.ServiceAccountConfig(ctx, sandbox.ManagerNamespace, "sluice-metrics-reader")
		Expect(err).NotTo(HaveOccurred())
		other, err := sb.ServiceAccountConfig(ctx, sandbox.ManagerNamespace, "sluice-manager")
		Expect(err).NotTo(HaveOccurred())

		address := freeAddress()
		manager.Kill()
		serving, err := sb.StartManager(ctx, sandbox.ManagerOptions{Name: "metrics", Args: []string{"--metrics-bind-address=" + address}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(serving.Kill)
		scrape := func() (string, error) { return scrapeMetrics(address, reader.BearerToken) }
		Eventually(scrape).Should(ContainSubstring(`sluice_drains{action="Drain",phase="Running"} 0`))
		Expect(scrapeMetrics(address, "")).Error().To(MatchError(ContainSubstring("401")))
		Expect(scrapeMetrics(address, "not-a-token")).Error().To(MatchError(ContainSubstring("401")))
		Expect(scrapeMetrics(address, other.BearerToken)).Error().To(MatchError(ContainSubstring("403")))

		create(sandbox.Nodes("host-held", "host-blocked", "host-deleted")...)
		create(sandbox.Node("host-spare").Label("pool", "spare").Obj())
		run(sandbox.Deployment("app-moves").On("host-held", "host-spare").Obj(), sandbox.Pod("app-bare").On("host-blocked").Obj())
		blocked := sandbox.NodeDrain("blocked", v1alpha1.ActionDrain, "host-blocked")
		create(blocked, sandbox.NodeDrain("held", v1alpha1.ActionDrain, "host-held"),
			sandbox.NodeDrain("deleted", v1alpha1.ActionDelete, "host-deleted"), sandbox.NodeDrain("typo", v1alpha1.ActionDrain, "host-typo"))
		kubectlOutput("apply", "-f", inGit("kind: ScaleDownPolicy\nspec: {nodeSelector: {matchLabels: {pool: spare}}, dryRun: true}"))
		kubectlOutput("apply", "-f", inGit("kind: RemedyPolicy\nspec: {nodeSelector: {matchLabels: {pool: spare}}, provider: {type: NodeObject}}"))

		Eventually(scrape).Should(And(
			ContainSubstring(`sluice_nodes{phase="Drained"} 1`),
			ContainSubstring(`sluice_nodes{phase="Deleted"} 1`),
			ContainSubstring(`sluice_drains{action="Delete",phase="Succeeded"} 1`),
			ContainSubstring(`sluice_blockers{kind="Pod",reason="BarePod"} 1`),
			ContainSubstring(`sluice_stalled{kind="NodeDrain",reason="NoMatchingNodes"} 1`),
			ContainSubstring(`sluice_evictions_total{outcome="Evicted"} `),
			ContainSubstring(`sluice_unremovable_nodes{policy="from-git"`),
			MatchRegexp(`sluice_excess_nodes{policy="from-git"} (1|0\.9)`),
		))
		text, err := scrape()
		Expect(err).NotTo(HaveOccurred())
		Expect(text).NotTo(MatchRegexp(`host-|app-`))
		for _, path := range []string{"config/prometheus/alerts.yaml", "config/prometheus/dashboard.json"} {
			source, err := os.ReadFile(inProject(path))
			Expect(err).NotTo(HaveOccurred())
			for _, name := range regexp.MustCompile(`sluice_[a-z_]+`).FindAllString(string(source), -1) {
				Expect(regexp.MustCompile(`(?m)^`+name+`(_count)?[{ ]`).MatchString(text)).To(BeTrue(), "%s names %s", path, name)
			}
		}

		page, err := os.ReadFile(inProject("docs/monitoring.md"))
		Expect(err).NotTo(HaveOccurred())
		for _, exported := range regexp.MustCompile(`# TYPE (sluice_\S+)`).FindAllStringSubmatch(text, -1) {
			Expect(string(page)).To(ContainSubstring("`" + exported[1] + "`"))
		}

		Expect(sb.Client.Delete(ctx, blocked)).To(Succeed())
		Eventually(scrape).ShouldNot(ContainSubstring("sluice_blockers{"))
	})
})
