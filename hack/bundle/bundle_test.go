package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"
)

const root = "../.."

func committed(g Gomega) *manifests.Bundle {
	bundle, err := manifests.GetBundleFromDir(root + "/bundle")
	g.Expect(err).NotTo(HaveOccurred())
	return bundle
}

func TestBundleIsCurrent(t *testing.T) {
	g := NewWithT(t)
	csv := committed(g).CSV
	version := csv.Spec.Version.String()
	// With no image given, the deployment keeps the one in config/manager.
	plain, err := release{version: version}.files(root)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(plain["manifests/sluice.clusterserviceversion.yaml"])).To(ContainSubstring("image: sluice:"+version+"\n"), "run make generate")

	want, err := release{version, "sluice:" + version, "sluice-bundle:" + version}.files(root)
	g.Expect(err).NotTo(HaveOccurred())
	dir := os.DirFS(root + "/bundle")
	g.Expect(fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			if text, err = fs.ReadFile(dir, path); string(text) != string(want[path]) {
				t.Errorf("bundle/%s is out of date; run make generate", path)
			}
			delete(want, path)
		}
		return err
	})).To(Succeed())
	for path := range want {
		t.Errorf("bundle/%s is missing; run make generate", path)
	}
}

func TestBundlePassesOLMAndOperatorHub(t *testing.T) {
	g := NewWithT(t)
	bundle := committed(g)
	validators := append(interfaces.Validators{
		validation.ObjectValidator, validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator,
	}, validation.DefaultBundleValidators...)
	var warnings []string
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		g.Expect(result.Errors).To(BeEmpty())
		for _, warning := range result.Warnings {
			warnings = append(warnings, warning.Error())
		}
	}
	// Only the manager makes MachineRecords, so there is no example of one to offer.
	g.Expect(warnings).To(ConsistOf(And(ContainSubstring("MachineRecord"), ContainSubstring("example"))))
}

func TestBundleShipsOnlyKindsThatOLMInstalls(t *testing.T) {
	g := NewWithT(t)
	for _, object := range committed(g).Objects {
		g.Expect(object.GetKind()).To(BeElementOf("ClusterServiceVersion", "CustomResourceDefinition", "ClusterRole", "Service", "PodDisruptionBudget"))
		g.Expect(object.GetNamespace()).To(BeEmpty(), object.GetName())
	}
}

func TestCatalogLeadsToTheBundle(t *testing.T) {
	g := NewWithT(t)
	csv := committed(g).CSV
	text, err := json.Marshal(release{csv.Spec.Version.String(), "team/sluice:1", "team/bundle:1"}.catalog(csv))
	g.Expect(err).NotTo(HaveOccurred())
	var entries []struct {
		Schema, Name, Package, DefaultChannel, Image string
		Entries                                      []struct{ Name string }
	}
	g.Expect(json.Unmarshal(text, &entries)).To(Succeed())
	g.Expect(entries).To(HaveExactElements(HaveField("Schema", "olm.package"), HaveField("Schema", "olm.channel"), HaveField("Schema", "olm.bundle")))
	pkg, channel, bundle := entries[0], entries[1], entries[2]
	g.Expect([]string{channel.Package, bundle.Package, committed(g).Package}).To(HaveEach(pkg.Name))
	g.Expect(channel.Name).To(Equal(pkg.DefaultChannel))
	g.Expect([]string{channel.Entries[0].Name, bundle.Name}).To(HaveEach(csv.Name))
	g.Expect(bundle.Image).To(Equal("team/bundle:1"))
}

func TestVersionMustBeSemantic(t *testing.T) {
	_, err := release{version: "latest", image: "sluice:latest"}.files(root)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`version "latest"`)))
}
