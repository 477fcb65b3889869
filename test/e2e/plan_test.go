package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("The CLI's plan and why", func() {
	const zone = corev1.LabelTopologyZone
	loose := []string{"--min-nodes=1", "--excess-nodes=0"}

	It("give the same answer from the cluster, from its dumps and in a policy's status", func() {
		for _, name := range []string{"a", "b", "c", "d"} {
			create(sandbox.Node(name).Label("pool", "workers").Obj())
		}
		run(sandbox.Deployment("web").On("a", "b", "b", "c", "c").Requests("2", "4Gi").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj(), sandbox.Pod("bare").On("d").Obj())
		manager.Kill()
		mark := sb.Mark()
		live := string(runCLI(0, append([]string{"plan"}, loose...)...).Out.Contents())
		Expect(live).To(And(ContainSubstring("3 of 4 nodes can go, by moving 5 pods. That frees 48 CPUs and 192 GiB."), ContainSubstring("d: pod default/bare")))
		requests, err := sb.Requests(mark)
		Expect(err).NotTo(HaveOccurred())
		Expect(requests.By(sandbox.AdminUser).Writes()).To(BeEmpty())

		dump := regexp.MustCompile(`kubectl (get .*) -o json`).FindSubmatch(runCLI(0, "plan", "--help").Out.Contents())
		for _, format := range []string{"json", "yaml", "kyaml"} {
			file := filepath.Join(GinkgoT().TempDir(), "dump")
			cmd := sb.Command(ctx, sb.KubectlPath(), append(strings.Fields(string(dump[1])), "-o", format)...)
			cmd.Env = append(cmd.Env, "KUBECTL_KYAML=true")
			text, err := cmd.Output()
			Expect(err).NotTo(HaveOccurred())
			Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
			session := runCLI(0, append([]string{"plan", "-f", file}, loose...)...)
			Expect(string(session.Out.Contents()) + string(session.Err.Contents())).To(Equal(live))
		}

		Expect(manager.Start(ctx)).To(Succeed())
		kubectlOutput("apply", "-f", inGit("kind: ScaleDownPolicy\nspec: {nodeSelector: {matchLabels: {pool: workers}}, dryRun: true, minNodes: 1, minUntaintedNodes: 1, excessNodesThreshold: 0}"))
		Eventually(kubectlOutput).WithArguments("get", "sdp", "from-git", "-o", "jsonpath={.status.scaledDownNodes[*].name}").Should(Equal("a b c"))
		Expect(string(runCLI(0, "plan", "--policy=from-git").Out.Contents())).To(Equal(live))
		Expect(runCLI(0, "why", "a")).To(gbytes.Say(`(?s)Evict +default/web.*ScaleDownPolicy from-git plans to remove it`))
	})

	It("name every blocker of a node at once", func() {
		create(sandbox.Node("a").Zone("x").Obj(), sandbox.Node("b").Zone("y").Obj())
		run(sandbox.Deployment("guarded").On("a", "b").Obj(), sandbox.Budget("guarded").MaxUnavailable(0).Obj(),
			sandbox.Deployment("spread").On("a", "b").Spread(zone).Obj())
		Expect(string(runCLI(0, "why", "a").Out.Contents())).To(And(
			HavePrefix("Node a is in service."), ContainSubstring("would keep it"),
			MatchRegexp(`pod default/guarded-\S+: .*budget default/guarded`), MatchRegexp(`pod default/spread-\S+: .*spread`),
		))

		runCLI(0, "drain", "a", "--wait=false", "--reason=new disk")
		Eventually(func() string { return string(runCLI(0, "why", "a").Out.Contents()) }).Should(
			MatchRegexp(`(?s)held by NodeDrain drain-a.*Reason: new disk.*default/guarded-\S+ Waiting`))
	})

	It("say, as a drain does, that the settings hold it back", func() {
		create(sandbox.Nodes("a", "b")...)
		create(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: v1alpha1.ConfigMapName}, Data: map[string]string{"paused": "true"},
		})
		Expect(runCLI(0, "why", "a")).To(gbytes.Say("A new drain would not start: all drains are paused"))
		drainNodes("a").says(v1alpha1.ReasonPaused, "all drains are paused")
	})

	It("need nothing installed, where the other commands say what is missing", func() {
		bare, err := sandbox.Start(ctx, sandbox.Options{APIServerOnly: true})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(bare.Stop)
		Expect(bare.Create(ctx, sandbox.Nodes("a", "b", "c", "d")...)).To(Succeed())
		kubeconfig := "--kubeconfig=" + bare.Kubeconfig
		Expect(runCLI(0, "plan", kubeconfig)).To(gbytes.Say("1 of 4 nodes can go"))
		Expect(runCLI(0, "why", "d", kubeconfig)).To(gbytes.Say("lower minNodes"))
		Expect(runCLI(0, "cleanup", kubeconfig)).To(gbytes.Say("0 objects cleaned"))
		Expect(runCLI(1, "drain", "a", kubeconfig).Err).To(gbytes.Say("install Sluice first"))
	})
})
