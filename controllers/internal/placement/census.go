package placement

// topology numbers the domains of one node label.
type topology struct {
	key string
	// domain has each node's domain, or noDomain where the node lacks the label.
	domain  []int32
	domains int
	// blank are censuses that nobody is using.
	blank []*census
}

const noDomain = -1

func (s *Simulator) topology(key string) *topology {
	t := s.topologies[key]
	if t != nil {
		return t
	}
	t = &topology{key: key, domain: make([]int32, len(s.nodes))}
	numbers := map[string]int32{}
	for i, n := range s.nodes {
		value, ok := n.object.Labels[key]
		if !ok {
			t.domain[i] = noDomain
			continue
		}
		if _, seen := numbers[value]; !seen {
			numbers[value] = int32(len(numbers))
		}
		t.domain[i] = numbers[value]
	}
	t.domains, s.topologies[key] = len(numbers), t
	return t
}

// census is how many pods of some kind are in each domain of a topology. Every placement takes several and reads
// them for each node, so they are arrays, and are used again.
type census struct {
	topology *topology
	pods     []int32
	// occupied are the domains with a pod.
	occupied []int32
}

// at returns the count in a node's domain, and whether the node has one.
func (c *census) at(n *node) (int, bool) {
	if domain := c.topology.domain[n.index]; domain != noDomain {
		return int(c.pods[domain]), true
	}
	return 0, false
}

// least returns the lowest count of an occupied domain. There must be one.
func (c *census) least() int {
	least := c.pods[c.occupied[0]]
	for _, domain := range c.occupied {
		least = min(least, c.pods[domain])
	}
	return int(least)
}

// census sums a tally by domain, over the nodes that include accepts or, if it is nil, over all. The result holds
// until the next call of forgetCensuses.
func (s *Simulator) census(t *topology, pods *tally, include func(*node) bool) *census {
	if len(t.blank) == 0 {
		t.blank = append(t.blank, &census{topology: t, pods: make([]int32, t.domains)})
	}
	c := t.blank[len(t.blank)-1]
	t.blank, s.censuses = t.blank[:len(t.blank)-1], append(s.censuses, c)
	for n, count := range pods.byNode {
		if domain := t.domain[n.index]; domain != noDomain && (include == nil || include(n)) {
			if c.pods[domain] == 0 {
				c.occupied = append(c.occupied, domain)
			}
			c.pods[domain] += int32(count)
		}
	}
	return c
}

// forgetCensuses ends the life of every question asked so far.
func (s *Simulator) forgetCensuses() {
	for _, c := range s.censuses {
		for _, domain := range c.occupied {
			c.pods[domain] = 0
		}
		c.occupied, c.topology.blank = c.occupied[:0], append(c.topology.blank, c)
	}
	s.censuses = s.censuses[:0]
}
