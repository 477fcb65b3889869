package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// The limits of a file. A list is read an item at a time, so memory follows what is kept of the objects.
const (
	maxFileBytes   = 4 << 30
	maxObjectBytes = 4 << 20
)

var (
	errFileTooLarge   = fmt.Errorf("it is larger than %d GiB, the most that is read", maxFileBytes>>30)
	errObjectTooLarge = fmt.Errorf("an object is larger than %d MiB, the most that is read; is this the output of kubectl get -o yaml or -o json?", maxObjectBytes>>20)
)

// manifest is one object of a file, as JSON.
type manifest struct {
	metav1.TypeMeta
	// name has the namespace in front, if there is one.
	name string
	text []byte
}

// readFile calls visit with each object in a file of YAML or JSON documents, lists unpacked. The path - means
// standard input. Calls come from several goroutines, in no order.
func readFile(path string, stdin io.Reader, visit func(manifest) error) error {
	name, in := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			return fmt.Errorf("%s: %w", path, errFileTooLarge)
		}
		name, in = path, file
	}
	if err := readManifests(in, visit); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readManifests(in io.Reader, visit func(manifest) error) error {
	// A Windows shell writes kubectl's output as UTF-16.
	in = transform.NewReader(&capped{in, maxFileBytes, errFileTooLarge}, unicode.BOMOverride(transform.Nop))
	in, _, isJSON := utilyaml.GuessJSONStream(in, 4096)
	s := &splitter{visit: visit, failed: make(chan struct{}, 1)}
	s.workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	split := s.splitYAML
	if isJSON {
		split = s.splitJSON
	}
	err := split(in)
	return cmp.Or(s.workers.Wait(), err)
}

// capped fails once it has given as many bytes as are left.
type capped struct {
	in   io.Reader
	left int64
	err  error
}

func (c *capped) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, c.err
	}
	n, err := c.in.Read(p)
	c.left -= int64(n)
	return n, err
}

// splitter cuts a stream into objects, and decodes them on all cores.
type splitter struct {
	visit   func(manifest) error
	workers errgroup.Group
	failed  chan struct{}
}

// start decodes in the background. It fails once an earlier decoding has, to end the reading early.
func (s *splitter) start(where string, decode func() error) error {
	s.workers.Go(func() error {
		err := decode()
		if err == nil {
			return nil
		}
		select {
		case s.failed <- struct{}{}:
		default:
		}
		return fmt.Errorf("%s: %w", where, err)
	})
	if len(s.failed) > 0 {
		return errors.New("stopped")
	}
	return nil
}

// object visits one object, or the items of a list. The API server's own lists leave the kind out of their items.
func (s *splitter) object(text []byte, list metav1.TypeMeta) error {
	var head struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"metadata"`
		Items []json.RawMessage `json:"items"`
	}
	if !bytes.HasPrefix(text, []byte("{")) {
		return errors.New("this is not a Kubernetes object; write the file with kubectl get -o yaml or -o json")
	}
	if err := utiljson.Unmarshal(text, &head); err != nil {
		return err
	}
	if head.Kind == "" {
		head.APIVersion, head.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	switch {
	case head.Kind == "":
		return errors.New("the object has no kind; was the file cut short?")
	case scheme.IsVersionRegistered(head.GroupVersionKind().GroupVersion()) && !scheme.Recognizes(head.GroupVersionKind()):
		return fmt.Errorf("%s has no kind %q", head.APIVersion, head.Kind)
	case !strings.HasSuffix(head.Kind, "List"):
		return s.visit(manifest{head.TypeMeta, joined("/", head.Metadata.Namespace, head.Metadata.Name), text})
	}
	for _, item := range head.Items {
		if err := s.object(item, head.TypeMeta); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) splitJSON(in io.Reader) error {
	budget := &capped{in: in, left: maxObjectBytes, err: errObjectTooLarge}
	decoder := json.NewDecoder(bufio.NewReaderSize(budget, 64<<10))
	for {
		opening, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && opening != json.Delim('{') {
			err = errors.New("this is not a Kubernetes object")
		}
		if err == nil {
			err = s.jsonDocument(decoder, budget)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the JSON ends too early, so the file was cut short; dump it again")
		}
		if err != nil {
			return fmt.Errorf("near byte %d: %w", decoder.InputOffset(), err)
		}
	}
}

// jsonDocument reads the members of an object whose brace is open. It passes a list's items on as they come.
func (s *splitter) jsonDocument(decoder *json.Decoder, budget *capped) error {
	members := map[string]json.RawMessage{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		if key == "items" {
			err = s.jsonItems(decoder, budget, members)
		} else {
			var value json.RawMessage
			err = decoder.Decode(&value)
			members[key.(string)] = value
		}
		if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return err
	}
	budget.left = maxObjectBytes
	text, _ := json.Marshal(members) // The decoder has checked them.
	return s.start(fmt.Sprint("the object that ends at byte ", decoder.InputOffset()), func() error { return s.object(text, metav1.TypeMeta{}) })
}

func (s *splitter) jsonItems(decoder *json.Decoder, budget *capped, members map[string]json.RawMessage) error {
	var list metav1.TypeMeta
	_, _ = json.Unmarshal(members["kind"], &list.Kind), json.Unmarshal(members["apiVersion"], &list.APIVersion) // They may come later.
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		return errors.New("items is not a list")
	}
	for n := 1; decoder.More(); n++ {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		budget.left = maxObjectBytes
		if err := s.start(fmt.Sprint("item ", n), func() error { return s.object(item, list) }); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
