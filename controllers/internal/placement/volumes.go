package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// disk is a volume that counts toward a node's limit for its CSI driver.
type disk struct{ driver, handle string }

// storage is what a pod's volumes ask of its place.
type storage struct {
	// obstacle, unless it is Fits, holds wherever the pod goes.
	obstacle Result
	reaches  []func(*node) bool
	disks    []disk
	// exclusive claims take one pod at a time, and attached ones one node.
	exclusive, attached []types.NamespacedName
}

func (st *storage) obstruct(verdict Verdict, format string, name string) {
	if st.obstacle.Verdict == Fits {
		st.obstacle = Result{Verdict: verdict, Why: fmt.Sprintf(format, name)}
	}
}

var noStorage = &storage{}

func (s *Simulator) storageOf(m *member) *storage {
	if len(m.pod.Spec.Volumes) == 0 {
		return noStorage
	}
	if m.storage == nil {
		m.storage = &storage{}
		for i := range m.pod.Spec.Volumes {
			switch v := &m.pod.Spec.Volumes[i]; {
			case v.PersistentVolumeClaim != nil:
				s.addClaim(m.storage, types.NamespacedName{Namespace: m.pod.Namespace, Name: v.PersistentVolumeClaim.ClaimName})
			case v.Ephemeral != nil:
				s.addEphemeral(m.storage, m.pod, v)
			case v.AWSElasticBlockStore != nil || v.GCEPersistentDisk != nil || v.AzureDisk != nil || v.Cinder != nil ||
				v.ISCSI != nil || v.RBD != nil || v.VsphereVolume != nil || v.PortworxVolume != nil:
				m.storage.obstruct(CannotProve, "volume %s names a disk directly, without a claim", v.Name)
			}
		}
	}
	return m.storage
}

func (s *Simulator) addClaim(st *storage, name types.NamespacedName) {
	claim := cluster.Get[*corev1.PersistentVolumeClaim](s.view, name.Namespace, name.Name)
	if claim == nil || claim.DeletionTimestamp != nil {
		st.obstruct(NoRoom, "claim %s is deleted, so no new pod can use it", name.String())
	}
	if claim == nil {
		return
	}
	if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
		st.exclusive = append(st.exclusive, name)
	}
	if claim.Spec.VolumeName == "" {
		class := s.addNewVolume(st, volume.GetPersistentVolumeClaimClass(claim), name.String())
		if class != nil && ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer {
			st.obstruct(NoRoom, "claim %s is not bound", name.String())
		}
		if selected := claim.Annotations[volume.AnnSelectedNode]; selected != "" {
			st.reaches = append(st.reaches, func(n *node) bool { return n.object.Name == selected })
		}
		return
	}
	pv := cluster.Get[*corev1.PersistentVolume](s.view, "", claim.Spec.VolumeName)
	if pv == nil {
		st.obstruct(NoRoom, "the volume of claim %s does not exist", name.String())
		return
	}
	st.reaches = append(st.reaches, s.reachOf(pv))
	if d := diskOf(pv); d.driver != "" && !slices.Contains(st.disks, d) {
		st.disks = append(st.disks, d)
		if slices.Equal(pv.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
			st.attached = append(st.attached, name)
		}
	}
}

// addEphemeral takes from the present claim only its class: the replacement gets a volume of its own.
func (s *Simulator) addEphemeral(st *storage, pod *corev1.Pod, v *corev1.Volume) {
	name, class := ephemeral.VolumeClaimName(pod, v), ""
	if template := v.Ephemeral.VolumeClaimTemplate; template != nil {
		class = ptr.Deref(template.Spec.StorageClassName, "")
	}
	if claim := cluster.Get[*corev1.PersistentVolumeClaim](s.view, pod.Namespace, name); claim != nil {
		class = cmp.Or(class, volume.GetPersistentVolumeClaimClass(claim))
	}
	s.addNewVolume(st, class, pod.Namespace+"/"+name)
}

func (s *Simulator) addNewVolume(st *storage, className, claim string) *storagev1.StorageClass {
	class := cluster.Get[*storagev1.StorageClass](s.view, "", className)
	if class == nil || class.Provisioner == volume.NotSupportedProvisioner {
		st.obstruct(CannotProve, "claim %s needs a new volume, and no provisioner makes one", claim)
		return nil
	}
	st.disks = append(st.disks, disk{class.Provisioner, "new:" + claim})
	if len(class.AllowedTopologies) > 0 {
		st.reaches = append(st.reaches, func(n *node) bool {
			return slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool { return inTopology(n.object, term) })
		})
	}
	return class
}

func inTopology(n *corev1.Node, term corev1.TopologySelectorTerm) bool {
	for _, e := range term.MatchLabelExpressions {
		if value, ok := n.Labels[e.Key]; !ok || !slices.Contains(e.Values, value) {
			return false
		}
	}
	return len(term.MatchLabelExpressions) > 0
}

// zoneLabels are the labels by which older volumes say where they are, each with its present name.
var zoneLabels = [][2]string{
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone}, {corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion}, {corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
}

// reachOf remembers its answers, since the volumes of one zone all ask the same.
func (s *Simulator) reachOf(pv *corev1.PersistentVolume) func(*node) bool {
	key := pv.Spec.NodeAffinity.String()
	for _, keys := range zoneLabels {
		key += "|" + pv.Labels[keys[0]]
	}
	if s.reaches[key] == nil {
		var known, reached []bool
		var required *nodeaffinity.LazyErrorNodeSelector
		if affinity := pv.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
			required = nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
		}
		s.reaches[key] = func(n *node) bool {
			if known == nil {
				known, reached = make([]bool, len(s.nodes)), make([]bool, len(s.nodes))
			}
			if !known[n.index] {
				matches := required == nil
				if !matches {
					matches, _ = required.Match(n.object) // A term that does not parse matches nothing.
				}
				known[n.index], reached[n.index] = true, matches && inZone(n.object, pv)
			}
			return reached[n.index]
		}
	}
	return s.reaches[key]
}

func inZone(n *corev1.Node, pv *corev1.PersistentVolume) bool {
	zoned, inside := false, true
	for _, keys := range zoneLabels {
		zoned = zoned || n.Labels[keys[0]] != ""
		if zones, ok := pv.Labels[keys[0]]; ok {
			inside = inside && slices.Contains(strings.Split(zones, "__"), cmp.Or(n.Labels[keys[0]], n.Labels[keys[1]]))
		}
	}
	return inside || !zoned
}

// diskOf names the driver that attaches a volume, which for the clouds' in-tree kinds is the one they migrated to.
func diskOf(pv *corev1.PersistentVolume) disk {
	switch source := &pv.Spec.PersistentVolumeSource; {
	case source.CSI != nil:
		return disk{source.CSI.Driver, source.CSI.VolumeHandle}
	case source.AWSElasticBlockStore != nil:
		return disk{"ebs.csi.aws.com", pv.Name}
	case source.GCEPersistentDisk != nil:
		return disk{"pd.csi.storage.gke.io", pv.Name}
	case source.AzureDisk != nil:
		return disk{"disk.csi.azure.com", pv.Name}
	case source.Cinder != nil:
		return disk{"cinder.csi.openstack.org", pv.Name}
	}
	return disk{}
}

// sharedClaim returns the obstacle, if any, that other users of a pod's claims put in its way.
func (s *Simulator) sharedClaim(m *member, st *storage) Result {
	for _, claim := range st.exclusive {
		if slices.ContainsFunc(s.claimUsers[claim], (*member).placed) {
			return Result{Verdict: NoRoom, Why: fmt.Sprintf("claim %s is ReadWriteOncePod and in use", claim)}
		}
	}
	for _, claim := range st.attached {
		// The scheduler does not keep such pods together, and one on a second node never starts.
		if slices.ContainsFunc(s.claimUsers[claim], func(user *member) bool { return user != m && user.placed() && !user.stopping() }) {
			return Result{Verdict: CannotProve, Why: fmt.Sprintf("claim %s attaches to one node, and another pod uses it too", claim)}
		}
	}
	return Result{}
}

// attachments are the disks of one node.
type attachments struct {
	users    map[disk]int
	byDriver map[string]int
	limits   map[string]int
}

func (s *Simulator) attachmentsOf(n *node) *attachments {
	if n.attached != nil {
		return n.attached
	}
	n.attached = &attachments{limits: map[string]int{}}
	if csi := cluster.Get[*storagev1.CSINode](s.view, "", n.object.Name); csi != nil {
		for _, driver := range csi.Spec.Drivers {
			if driver.Allocatable != nil && driver.Allocatable.Count != nil {
				n.attached.limits[driver.Name] = int(*driver.Allocatable.Count)
			}
		}
	}
	// A disk keeps its slot until it is detached, whether or not a pod still uses it.
	for _, attachment := range s.view.AttachmentsOn(n.object.Name) {
		if pv := cluster.Get[*corev1.PersistentVolume](s.view, "", ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "")); pv != nil {
			n.attached.count(s.slotOf(pv), 1)
		}
	}
	return n.attached
}

// slotOf gives the volume of an ephemeral claim the name under which its pod counts it.
func (s *Simulator) slotOf(pv *corev1.PersistentVolume) disk {
	d := diskOf(pv)
	if ref := pv.Spec.ClaimRef; ref != nil {
		claim := cluster.Get[*corev1.PersistentVolumeClaim](s.view, ref.Namespace, ref.Name)
		if claim != nil && len(claim.OwnerReferences) == 1 && claim.OwnerReferences[0].Kind == "Pod" {
			d.handle = "new:" + cluster.Name(claim)
		}
	}
	return d
}

func (a *attachments) count(d disk, delta int) {
	before := a.users[d]
	a.users = bump(a.users, d, delta)
	if before == 0 || before+delta == 0 {
		a.byDriver = bump(a.byDriver, d.driver, delta)
	}
}

func (s *Simulator) storageRefuses(st *storage, n *node) refusal {
	for _, reaches := range st.reaches {
		if !reaches(n) {
			return volumeOutOfReach
		}
	}
	for _, d := range st.disks {
		a := s.attachmentsOf(n)
		limit, limited := a.limits[d.driver]
		if !limited || a.users[d] > 0 {
			continue
		}
		count := a.byDriver[d.driver]
		for _, other := range st.disks {
			if other.driver == d.driver && a.users[other] == 0 {
				count++
			}
		}
		if count > limit {
			return tooManyVolumes
		}
	}
	return admitted
}
