package store

import (
	"context"
	"errors"

	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
)

const selectDefinitions = `
	SELECT kind, name, version, revision, deleted, at, actor, hash, listens, source FROM definitions d `

// newestVersion is the start of a condition that d is the newest of some of its definition's versions.
const newestVersion = ` AND version = (SELECT max(version) FROM definitions WHERE kind = d.kind AND name = d.name`

// DefinitionsSince returns the newest version of each definition that changed after a revision.
func (db *DB) DefinitionsSince(ctx context.Context, revision int64) ([]registry.Definition, error) {
	// The usual answer is none, and this much is an index lookup under any plan.
	latest, err := db.list(ctx, scanValue[int64], revisionQuery)
	if err != nil || latest[0] <= revision {
		return nil, err
	}
	return db.list(ctx, scanDefinition, selectDefinitions+`WHERE revision > $1`+newestVersion+`)`, revision)
}

// DefinitionsAt returns the version of a definition that was in force at a
// revision, or with an empty name that of each definition of the kind.
func (db *DB) DefinitionsAt(ctx context.Context, kind, name string, revision int64) ([]registry.Definition, error) {
	if name == "" {
		return db.list(ctx, scanDefinition,
			selectDefinitions+`WHERE kind = $1`+newestVersion+` AND revision <= $2) ORDER BY name`, []byte(kind), revision)
	}
	return db.list(ctx, scanDefinition,
		selectDefinitions+`WHERE kind = $1 AND name = $2 AND revision <= $3 ORDER BY version DESC LIMIT 1`,
		[]byte(kind), []byte(name), revision)
}

// DefinitionVersions returns up to limit of a definition's versions below the given one, newest first.
func (db *DB) DefinitionVersions(ctx context.Context, kind, name string, below int64, limit int) ([]registry.Definition, error) {
	return db.list(ctx, scanDefinition,
		selectDefinitions+`WHERE kind = $1 AND name = $2 AND version < $3 ORDER BY version DESC LIMIT $4`,
		[]byte(kind), []byte(name), below, max(limit, 0))
}

// DirHashes returns the hash that the watched directory last gave for each definition.
func (db *DB) DirHashes(ctx context.Context) (map[registry.Ref]string, error) {
	found, err := db.list(ctx, func(row scanner) (d registry.Definition, err error) {
		err = row.Scan(&d.Kind, &d.Name, &d.Hash)
		return d, err
	}, `SELECT kind, name, hash FROM dir_hashes`)
	if err != nil {
		return nil, err
	}
	hashes := make(map[registry.Ref]string, len(found))
	for _, d := range found {
		hashes[d.Ref()] = d.Hash
	}
	return hashes, nil
}

// SaveDefinitions writes a change whole, or returns registry.ErrConflict if its base is not the latest revision.
func (db *DB) SaveDefinitions(ctx context.Context, change *registry.Change) error {
	tx := newTransaction(change.Base)
	tx.saves = true
	for _, d := range change.Definitions {
		var deleted int64
		if d.Deleted {
			deleted = 1
		}
		tx.row(definitions, insert).int(max(d.Revision, change.Base+1)).int(deleted).int(int64(d.At)).
			text(d.By).text(d.Hash).text(d.Listens).text(d.Source).text(d.Kind).text(d.Name).int(d.Version)
	}
	for ref, hash := range change.DirHashes {
		tx.row(dirHashes, discard).text(ref.Kind).text(ref.Name)
		tx.row(dirHashes, insert).text(hash).text(ref.Kind).text(ref.Name)
	}
	for _, state := range change.Vacant {
		tx.row(entities, vacant).bytes(stateLabel(state.Machine, state.State))
	}
	tx.audit(change.Audits...)
	err := db.write(ctx, tx)
	if errors.Is(err, engine.ErrStaleCatalog) || errors.Is(err, engine.ErrConflict) {
		return registry.ErrConflict
	}
	return err
}

func scanDefinition(row scanner) (d registry.Definition, err error) {
	err = row.Scan(&d.Kind, &d.Name, &d.Version, &d.Revision, &d.Deleted, &d.At, &d.By, &d.Hash, &d.Listens, &d.Source)
	return d, err
}
