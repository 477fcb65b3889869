package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func startCLI(args ...string) *gexec.Session {
	GinkgoHelper()
	binary, err := sandbox.Binary()
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Printf("$ sluice %q\n", args)
	session, err := gexec.Start(sb.Command(ctx, binary, args...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { <-session.Kill().Exited })
	return session
}

// runCLI runs sluice to its end, and expects an exit code.
func runCLI(code int, args ...string) *gexec.Session {
	GinkgoHelper()
	session := startCLI(args...)
	Eventually(session.Exited).WithPolling(10 * time.Millisecond).Should(BeClosed())
	Expect(session).To(gexec.Exit(code))
	return session
}

func cliDrains() []v1alpha1.NodeDrain {
	GinkgoHelper()
	var list v1alpha1.NodeDrainList
	Expect(sb.Client.List(ctx, &list)).To(Succeed())
	return list.Items
}

func cliNode(name string) *corev1.Node {
	GinkgoHelper()
	node, err := sb.Clientset.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	Expect(err).NotTo(HaveOccurred())
	return node
}

var _ = Describe("The CLI", func() {
	BeforeEach(func() {
		create(sandbox.Node("a").Label("pool", "old").Obj(), sandbox.Node("b").Label("pool", "old").Obj(), sandbox.Node("c").Obj())
	})

	Describe("drain", func() {
		It("tells the story in plain lines, from one watch, and release ends it", func() {
			run(sandbox.Deployment("web").On("a", "a", "c").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj())
			session := runCLI(0, "drain", "node/a", "--ignore-daemonsets", "--reason=kernel", "--as=operator", "--as-group=system:masters")
			Expect(session).To(gbytes.Say(`(?s)nodedrain/drain-a created\n.*node/a pod default/web-\S+ Evicted.*node/a Drained.*sluice release drain-a`))
			Expect(session.Out.Contents()).NotTo(ContainSubstring("\x1b"))
			Expect(pods(sandbox.OnNode("a"))).To(BeEmpty())
			requests, err := sb.Requests(specStart)
			Expect(err).NotTo(HaveOccurred())
			Expect(requests.By("operator")).To(HaveLen(3), "a look for an earlier drain, the create, and the list that the watch starts from")

			Expect(runCLI(0, "status", "drain-a")).To(gbytes.Say(`(?s)Reason: kernel.*a +Drained +\S+ 2/2`))
			Expect(runCLI(0, "release", "drain-a")).To(gbytes.Say("node/a is in service"))
			Expect(cliNode("a").Spec.Unschedulable).To(BeFalse())
			Expect(cliDrains()).To(BeEmpty())
		})

		It("stops at a pod that blocks, names the flag for it, and takes that flag when run again", func() {
			run(sandbox.Pod("bare").On("a").Obj())
			session := runCLI(3, "drain", "a")
			Expect(session).To(gbytes.Say(`default/bare Blocked \(BarePod\).*--force`))
			Expect(session.Err).To(gbytes.Say("stays in force"))
			Expect(runCLI(0, "drain", "a", "--force")).To(gbytes.Say("nodedrain/drain-a configured"))
			Expect(cliDrains()).To(HaveLen(1))
			Expect(pods()).To(BeEmpty())
		})

		It("detaches on Ctrl-C, joins again, and goes on watching when its connection breaks", func() {
			budget := sandbox.Budget("web").MaxUnavailable(0).Obj()
			run(sandbox.Deployment("web").On("a", "c").Obj(), budget)
			session := startCLI("drain", "a")
			Eventually(session).Should(gbytes.Say(`Waiting .*budget default/web`))
			Eventually(session.Interrupt()).Should(gexec.Exit(130))
			Expect(session.Err).To(gbytes.Say("sluice status drain-a --watch"))
			Expect(runCLI(4, "status", "drain-a", "--watch", "--timeout=1s").Err).To(gbytes.Say("--timeout=1s"))

			session = startCLI("drain", "a")
			Eventually(session).Should(gbytes.Say(`(?s)drain-a is under way already.*Waiting`))
			Expect(sb.RestartAPIServer(ctx)).To(Succeed())
			Expect(sb.Client.Delete(ctx, pods(sandbox.OnNode("a"))[0])).To(Succeed())
			Eventually(session).Should(gexec.Exit(0))
		})

		It("exits 3 when a node fails, and starts afresh when run again", func() {
			budget := sandbox.Budget("web").MaxUnavailable(0).Obj()
			run(sandbox.Deployment("web").On("a", "c").Obj(), budget)
			Expect(runCLI(3, "drain", "a", "--node-timeout=1s")).To(gbytes.Say("budget default/web"))
			Expect(sb.Client.Delete(ctx, budget)).To(Succeed())
			runCLI(0, "drain", "a")
			Expect(cliDrains()).To(HaveLen(2))
			Expect(runCLI(0, "release", "a")).To(gbytes.Say("node/a is in service"))
			Expect(cliDrains()).To(BeEmpty())
		})

		It("exits 3 when someone cancels it", func() {
			run(sandbox.Job("batch").On("a").Obj())
			session := startCLI("drain", "a", "--wait-for=app=batch")
			Eventually(session).Should(gbytes.Say("Waiting"))
			runCLI(0, "release", "a")
			Eventually(session).Should(gexec.Exit(3))
			Expect(session.Err).To(gbytes.Say("someone has deleted it"))
		})

		It("leaves nothing behind after a dry run or a mistyped name", func() {
			run(sandbox.Pod("bare").On("a").Obj(), sandbox.Deployment("web").On("b", "c").Obj())
			Expect(runCLI(3, "drain", "-l", "pool=old", "--dry-run")).To(gbytes.Say(`(?s)default/bare Blocked.*default/web-\S+ would be evicted`))
			runCLI(0, "drain", "-l", "pool=old", "--dry-run=server", "--force")
			create(sandbox.Node("master").Label("node-role.kubernetes.io/control-plane", "").Obj())
			Expect(runCLI(3, "drain", "master", "--dry-run", "--action=Delete", "--provider=NodeObject")).To(gbytes.Say("runs the control plane"))
			Expect(runCLI(3, "drain", "a", "typo").Err).To(gbytes.Say("typo"))
			Eventually(cliDrains).Should(BeEmpty())
			Expect(managerRequests().To("nodes").Writes()).To(BeEmpty())
		})

		It("deletes a pool, and prints only the object with -o json", func() {
			var drain v1alpha1.NodeDrain
			output := runCLI(0, "drain", "-l", "pool=old", "--action=delete", "--provider=nodeobject", "--max-concurrent=100%", "-o", "json").Out.Contents()
			Expect(json.Unmarshal(output, &drain)).To(Succeed())
			Expect(drain).To(And(HaveField("Kind", "NodeDrain"), HaveField("Status.Phase", v1alpha1.DrainSucceeded)))
			Expect(kubectlOutput("get", "nodes", "-o", "name")).To(Equal("node/c\n"))
		})

		It("says so when no manager runs", func() {
			manager.Kill()
			Expect(runCLI(4, "drain", "a", "--manager-timeout=1s").Err).To(gbytes.Say(`(?s)no Sluice manager has answered.*sluice release drain-a`))
			Expect(runCLI(0, "status")).To(gbytes.Say("no Sluice manager has seen"))
			runCLI(0, "release", "a")
			Expect(cliDrains()).To(BeEmpty())
		})
	})

	It("releases one node of an applied drain, and keeps the drain", func() {
		create(sandbox.NodeDrain("applied", v1alpha1.ActionDrain, "a", "b"))
		runCLI(0, "status", "applied", "--watch")
		Expect(runCLI(1, "release", "a", "c").Err).To(gbytes.Say("c is neither"))
		Expect(cliNode("a").Spec.Unschedulable).To(BeTrue())
		Expect(runCLI(0, "release", "a")).To(gbytes.Say("node/a is in service"))
		Expect(cliNode("b").Spec.Unschedulable).To(BeTrue())
		Expect(runCLI(0, "release", "b")).To(gbytes.Say("node/b is in service"))
		Expect(cliDrains()).To(ConsistOf(HaveField("Spec.ReleaseNodes", HaveLen(2))))
	})

	It("keeps text from the cluster from acting on a terminal", func() {
		runCLI(0, "drain", "a", "--reason=\x1b[2Jgone\r\nnode/b Drained\u009b")
		for _, args := range [][]string{{"status", "drain-a"}, {"status"}, {"why", "a"}} {
			Expect(string(runCLI(0, args...).Out.Contents())).NotTo(MatchRegexp("[\x1b\r\u009b]|\nnode/b"))
		}
	})

	It("is a kubectl plugin, with completion", func() {
		binary, err := sandbox.Binary()
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		for _, name := range []string{"kubectl-sluice", "kubectl_complete-sluice"} {
			Expect(os.Symlink(binary, filepath.Join(dir, name))).To(Succeed())
		}
		kubectl := func(args ...string) ([]byte, error) {
			cmd := sb.Command(ctx, sb.KubectlPath(), args...)
			cmd.Env = append(cmd.Env, "PATH="+dir)
			return cmd.Output()
		}
		Expect(kubectl("sluice", "drain", "a", "--context=sandbox")).To(ContainSubstring("kubectl sluice release drain-a"))
		Expect(kubectl("__complete", "sluice", "drain", "a", "")).To(HavePrefix("b\nc\n:"))
	})

	It("cleans up after an uninstall in the middle of a surge", func() {
		Expect(sb.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(sandbox.ManagerNamespace))).To(Succeed())
		kubectlOutput("cordon", "b")
		before := map[string]*corev1.Node{"a": cliNode("a"), "b": cliNode("b")}
		run(sandbox.Deployment("lone").On("a").Obj())
		original := pods()[0]
		sb.Kubelets.HoldUnready("lone")
		runCLI(0, "drain", "b")
		runCLI(0, "drain", "a", "--wait=false")
		Eventually(pods).Should(HaveLen(2))
		Eventually(cliNode).WithArguments("a").Should(HaveField("Status.Conditions", ContainElement(HaveField("Type", BeEquivalentTo(v1alpha1.NodeDrainInProgress)))))
		manager.Kill()
		Expect(runCLI(4, "release", "drain-a", "drain-b", "--manager-timeout=1s").Err).To(gbytes.Say("sluice cleanup"))

		Expect(runCLI(0, "cleanup", "--dry-run")).To(gbytes.Say("5 objects would be cleaned"))
		Expect(cliNode("a").Spec.Unschedulable).To(BeTrue())
		Expect(runCLI(0, "cleanup")).To(gbytes.Say(`(?s)returned to its ReplicaSet.*node/a: marks removed, and uncordoned.*node/b: marks removed; it stays cordoned`))
		for name, was := range before {
			Expect(cliNode(name)).To(And(HaveField("Spec", was.Spec), HaveField("Annotations", was.Annotations), HaveField("Status.Conditions", HaveLen(len(was.Status.Conditions)))))
		}
		Expect(cliDrains()).To(BeEmpty())
		Eventually(pods).Should(ConsistOf(And(HaveField("UID", original.UID), HaveField("Labels", HaveKey(appsv1.DefaultDeploymentUniqueLabelKey)))))
		Expect(runCLI(0, "cleanup")).To(gbytes.Say("^0 objects cleaned"))
	})

	It("imports settings as policies that the API server takes", func() {
		for _, args := range [][]string{
			{"-f", inProject("controllers/cli/testdata/node-refiner.yaml")},
			{"-f", inProject("controllers/cli/testdata/cluster-autoscaler.yaml"), "-l", "pool=old", "-o", "json"},
			{"--name=extremes", "--", "--scale-down-unneeded-time=99999h", "--scale-down-utilization-threshold=0", "--drain-priority-config=-2147483648:0,2147483647:1"},
		} {
			file := filepath.Join(GinkgoT().TempDir(), "policy")
			Expect(os.WriteFile(file, runCLI(0, append([]string{"import"}, args...)...).Out.Contents(), 0o600)).To(Succeed())
			kubectlOutput("apply", "-f", file)
		}
		Eventually(kubectlOutput).WithArguments("get", "sdp", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="Stalled")].status}`).Should(Equal("False False False"))
	})
})
