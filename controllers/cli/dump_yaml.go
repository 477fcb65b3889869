package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// A YAML parser holds a whole document, in many times its size, and a dump is one document. So its top-level items
// are cut apart first. That needs no parsing: every line of an item but the first is indented past the item's dash.

// chunk is some lines of a file, and the number of the first.
type chunk struct {
	text []byte
	line int
}

type yamlDocument struct {
	*splitter
	// rest is the document without its items.
	rest, item chunk
	list       metav1.TypeMeta
	// dash is the column of the items' dashes while they are being read, or -1 before the first.
	dash            int
	inItems, isList bool
}

func (s *splitter) splitYAML(in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxObjectBytes)
	d := &yamlDocument{splitter: s}
	for n := 1; lines.Scan(); n++ {
		line := lines.Bytes()
		var err error
		if isMarker(line, "---") || isMarker(line, "...") {
			err = d.end()
			d = &yamlDocument{splitter: s}
			line = line[len("---"):]
		}
		if err == nil {
			err = d.add(line, n)
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errObjectTooLarge
	} else if lines.Err() != nil {
		return lines.Err()
	}
	return d.end()
}

// isMarker reports whether a line starts with a token that stands alone.
func isMarker(line []byte, token string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(token))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t')
}

func isBlank(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) == 0 || text[0] == '#'
}

func (d *yamlDocument) add(line []byte, n int) error {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case !d.inItems:
	case isMarker(content, "-") && (d.dash < 0 || indent == d.dash):
		if err := d.endItem(); err != nil {
			return err
		}
		d.dash = indent
		line[indent] = ' '
		return d.item.add(line, n)
	case isBlank(content) || d.dash >= 0 && indent > d.dash:
		return d.item.add(line, n)
	case content[0] == '\t':
		return fmt.Errorf("line %d is indented with a tab, and YAML takes only spaces", n)
	default:
		d.inItems = false
		if err := d.endItem(); err != nil {
			return err
		}
	}
	if isMarker(line, "items:") && isBlank(line[len("items:"):]) {
		if d.isList {
			return fmt.Errorf("line %d: a second list begins in one document; put a line with --- between dumps, or pass each with its own -f", n)
		}
		d.inItems, d.isList, d.dash = true, true, -1
		_ = yaml.Unmarshal(d.rest.text, &d.list) // What is wrong there is reported when the document ends.
	}
	return d.rest.add(line, n)
}

func (c *chunk) add(line []byte, n int) error {
	if c.line == 0 {
		c.line = n
	}
	if c.text = append(append(c.text, line...), '\n'); len(c.text) > maxObjectBytes {
		return fmt.Errorf("line %d: %w", c.line, errObjectTooLarge)
	}
	return nil
}

func (d *yamlDocument) endItem() error {
	item := d.item
	d.item = chunk{}
	return d.decode(item, d.list)
}

func (d *yamlDocument) end() error {
	if err := d.endItem(); err != nil {
		return err
	}
	return d.decode(d.rest, metav1.TypeMeta{})
}

func (s *splitter) decode(c chunk, list metav1.TypeMeta) error {
	if c.line == 0 {
		return nil
	}
	return s.start(fmt.Sprint("the object at line ", c.line), func() error {
		// Strict, because two objects that lack the --- between them would otherwise read as the second alone.
		text, err := yaml.YAMLToJSONStrict(c.text)
		if err != nil || string(text) == "null" {
			return err
		}
		return s.object(text, list)
	})
}
