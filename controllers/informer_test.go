package controllers

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

func untrimmedPod(name, version string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), ResourceVersion: version},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web"}}},
	}
}

// watchPods returns the store of an informer on api, which runs until the test ends.
func watchPods(t *testing.T, api *toolscache.ListWatch) (*WithT, *countedStore) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	informer := newTrimmingInformer(&cluster.Sharer{}, api, &corev1.Pod{}, 0, toolscache.Indexers{})
	store, err := counted(informer)
	g.Expect(err).NotTo(HaveOccurred())
	go informer.RunWithContext(t.Context())
	return g, store
}

func held(store toolscache.Store, name string) *corev1.Pod {
	item, _, _ := store.GetByKey(name)
	pod, _ := item.(*corev1.Pod)
	return pod
}

func TestASecondStreamedListReusesWhatHasNotChanged(t *testing.T) {
	watches := make(chan *watch.RaceFreeFakeWatcher, 1)
	stream := func(version string, pods ...*corev1.Pod) *watch.RaceFreeFakeWatcher {
		w := watch.NewRaceFreeFake()
		for _, pod := range pods {
			w.Add(pod)
		}
		w.Action(watch.Bookmark, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			ResourceVersion: version, Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"},
		}})
		watches <- w
		return w
	}
	g, store := watchPods(t, &toolscache.ListWatch{
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return <-watches, nil },
	})
	first := stream("3", untrimmedPod("same", "1"), untrimmedPod("changed", "2"), untrimmedPod("gone", "3"))
	g.Eventually(store.Len).Should(Equal(3))
	same := held(store, "same")
	g.Expect(same.Spec.Containers).To(Equal([]corev1.Container{{Name: "main"}}))

	stream("5", untrimmedPod("same", "1"), untrimmedPod("changed", "4"))
	first.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
	g.Eventually(store.Len).Should(Equal(2))
	g.Expect(held(store, "same")).To(BeIdenticalTo(same))
	g.Expect(held(store, "changed").ResourceVersion).To(Equal("4"))
	g.Expect(held(store, "changed").Spec.Containers).To(Equal(same.Spec.Containers))
}

func watchWithoutStreaming(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, errors.New("the WatchList feature is off")
	}
	return watch.NewRaceFreeFake(), nil
}

func TestAListThatIsNotStreamedIsTrimmedPageByPage(t *testing.T) {
	first := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "2", Continue: "next"}, Items: []corev1.Pod{*untrimmedPod("a", "1")}}
	asked, imageAtSecondPage := make(chan metav1.ListOptions, 2), make(chan string, 1)
	g, store := watchPods(t, &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if asked <- options; options.Continue == "" {
				return first, nil
			}
			imageAtSecondPage <- first.Items[0].Spec.Containers[0].Image
			return &corev1.PodList{Items: []corev1.Pod{*untrimmedPod("b", "2")}}, nil
		},
		WatchFuncWithContext: watchWithoutStreaming,
	})
	g.Eventually(store.Len).Should(Equal(2))
	g.Expect(asked).To(Receive(Equal(metav1.ListOptions{Limit: pageSize})))
	g.Expect(imageAtSecondPage).To(Receive(BeEmpty()))
	g.Expect(held(store, "b").Spec.Containers).To(Equal([]corev1.Container{{Name: "main"}}))
}

func TestAListThatExpiresIsNotTakenInPart(t *testing.T) {
	expired := false
	g, store := watchPods(t, &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			switch {
			case options.Continue == "":
				return &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "2", Continue: "next"}, Items: []corev1.Pod{*untrimmedPod("a", "1")}}, nil
			case !expired:
				expired = true
				return nil, apierrors.NewResourceExpired("too old")
			}
			return &corev1.PodList{Items: []corev1.Pod{*untrimmedPod("b", "2")}}, nil
		},
		WatchFuncWithContext: watchWithoutStreaming,
	})
	g.Eventually(store.Len).Should(Equal(2))
}

func TestACompactObjectIsNotHandedBackToTheInformer(t *testing.T) {
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web", ResourceVersion: "1"}}
	in := intake{sharer: &cluster.Sharer{}, store: toolscache.NewStore(toolscache.MetaNamespaceKeyFunc)}
	g := NewWithT(t)
	g.Expect(in.store.Add(cluster.Compact(set))).To(Succeed())
	g.Expect(in.admit(watch.Event{Type: watch.Added, Object: set}).Object).To(BeIdenticalTo(set))
}
