package core

import "baton.example/baton/internal/address"

// Blocked is the cell that puts an id, a phone number or an email address on the blocklist.
type Blocked struct {
	Address string `cbor:"1,keyasint"`
	Reason  string `cbor:"2,keyasint,omitempty"`
	By      string `cbor:"3,keyasint,omitempty"`
	At      Time   `cbor:"4,keyasint"`
}

// Block puts an address on the blocklist, or with Remove takes it off. Its reply is the *Blocked.
type Block struct {
	Address, Reason, By string
	Remove              bool
	// Unaudited is for the entries of an import, which is audited as a whole.
	Unaudited bool
	// Normal says that Address has its one spelling already. Parsing a phone number costs more than storing it.
	Normal bool
	// AsID says that an Address which looks like a mistyped phone number or email address is an id.
	AsID bool
}

// BlockedKey addresses the blocklist's entry for an address, however that is spelled.
func BlockedKey(text, region string) Key {
	return Key{Table: Blocklist, Name: address.Any(text, region)}
}

func (m Block) key(limits *Limits) Key {
	if m.Normal {
		return Key{Table: Blocklist, Name: m.Address}
	}
	return BlockedKey(m.Address, limits.Region)
}

func (m Block) apply(tx *tx) {
	key := m.key(tx.Limits)
	if key.Name == "" || len(key.Name) > MaxNameBytes {
		tx.refuse(Invalid, "an address must be 1 to %d bytes long", MaxNameBytes)
	}
	// An import has checked its own, and an entry with a typo must stay removable.
	if !m.Normal && !m.Remove && !m.AsID {
		if err := address.CheckTypo(m.Address, tx.Limits.Region); err != nil {
			tx.refuse(Invalid, "%v. If it is an id, say so with as_id, or --as-id", err)
		}
	}
	entry, action := tx.get[*Blocked](key), "blocklist.remove"
	switch {
	case !m.Remove:
		entry, action = &Blocked{key.Name, shorten(m.Reason), m.By, tx.Now}, "blocklist.add"
		tx.put(key, entry)
	case entry == nil:
		tx.refuse(NotFound, "%s is not on the blocklist", key.Name)
	default:
		tx.put(key, nil)
	}
	if tx.change.Reply = entry; !m.Unaudited {
		tx.audit(m.By, action, key.Name, entry.Reason)
	}
}

// blocked says why the run's receiver must not be told, or else returns "".
func (r *runner) blocked() string {
	keys := r.blocklistKeys()
	r.need(keys)
	for _, key := range keys {
		if entry := r.get[*Blocked](key); entry != nil {
			return withComment(entry.Address+" is on the blocklist", entry.Reason)
		}
	}
	return ""
}

func (r *runner) blocklistKeys() (keys []Key) {
	receiver := r.receiver()
	if id, ok := receiver["id"].(string); ok {
		keys = append(keys, BlockedKey(id, r.Limits.Region))
	}
	for _, field := range [...]string{"phone", "email"} {
		if normal, ok := receiver[field].(string); ok {
			keys = append(keys, Key{Table: Blocklist, Name: normal})
		}
	}
	return keys
}
