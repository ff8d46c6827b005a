package io.github.redislock.persistence;

import jakarta.persistence.OptimisticLockException;
import java.util.BitSet;
import java.util.Map;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * The entities of one session that were read before the thread's latest lock, and so may have been changed by another
 * holder. Taking a lock only counts it, and an entity is compared with the database only in two cases.
 *
 * <ul>
 *   <li>It is <em>found</em> again. If it has no unflushed change, the columns that differ are copied into it.
 *   <li>It is <em>written</em>. That is refused if it would overwrite a change that the session has not seen.
 * </ul>
 */
@RequiredArgsConstructor
final class EntitiesInDoubt {

    private final EventSource session;
    private int locks;

    void doubtAll() {
        locks++;
    }

    int locks() {
        return locks;
    }

    boolean isNativeQuery(String name) {
        return session.getFactory().getQueryEngine().getNamedObjectRepository().getNativeQueryMemento(name) != null;
    }

    /** Takes any result of a query. Returns false if it is an entity that somebody has deleted since it was loaded. */
    boolean found(@Nullable Object result) {
        if (result == null || !Hibernate.isInitialized(result)) {
            return true;
        }
        Object entity = Hibernate.unproxy(result);
        EntityEntry entry = session.getPersistenceContextInternal().getEntry(entity);
        // A new version would hide a conflict, and a row that this transaction wrote may have its own triggers' values.
        if (entry == null
                || !isRowInDoubt(entry)
                || (entry.getStatus() != Status.MANAGED && entry.getStatus() != Status.READ_ONLY)
                || entry.getPersister().isVersioned()
                || entry.getLockMode() == LockMode.WRITE) {
            return true;
        }
        Row row = new Row(session, entry, entity);
        if (row.hasUnflushedChanges() || (!session.isTransactionInProgress() && row.hasLargeObject())) {
            return true;
        }
        try (Database database = new Database(session)) {
            Database.StoredRow stored = database.row(entry, entity);
            if (stored == null || stored.hidden()) {
                return stored != null && row.differences(stored.state()).isEmpty();
            }
            row.catchUpWith(stored.state());
        }
        ReadMark.of(entry).current(entry, entity, locks);
        return true;
    }

    void check(PendingWrite write) {
        EntityEntry entry = write.entry();
        try (Database database = new Database(session)) {
            if (isRowInDoubt(entry) && !hasWrittenWholeRow(entry)) {
                checkRow(write, database);
            }
            for (PendingWrite.CollectionWrite change : write.collections()) {
                boolean raisesTheVersion = entry.getPersister().isVersioned()
                        && entry.getPersister().getPropertyVersionability()[change.attribute()];
                if (ReadMark.of(entry).loadedAt < locks
                        && !raisesTheVersion
                        && new CollectionRows(session, entry, change).overwritesAChange(database)) {
                    throw refusal(
                            write,
                            change.collection()
                                    .getRole()
                                    .substring(change.collection().getRole().lastIndexOf('.') + 1));
                }
            }
        }
    }

    /** If the row is gone or has another version, Hibernate itself refuses, just as it does with no lock. */
    private void checkRow(PendingWrite write, Database database) {
        EntityEntry entry = write.entry();
        EntityPersister persister = entry.getPersister();
        BitSet overwritten = write.overwritten();
        Database.StoredRow stored = overwritten.isEmpty() ? null : database.row(entry, write.entity());
        if (stored == null) {
            return;
        }
        BitSet differences = new Row(session, entry, write.entity()).differences(stored.state());
        if (differences.isEmpty()) {
            ReadMark.of(entry).current(entry, write.entity(), locks);
        } else if (!persister.isVersioned()
                || !differences.get(
                        persister.getVersionMapping().getVersionAttribute().getStateArrayPosition())) {
            overwritten.and(differences);
            if (!overwritten.isEmpty()) {
                throw refusal(write, persister.getPropertyNames()[overwritten.nextSetBit(0)]);
            }
        }
    }

    /** The entities that Envers writes are maps, and nobody changes them. */
    private boolean isRowInDoubt(EntityEntry entry) {
        return entry.isExistsInDatabase()
                && ReadMark.of(entry).currentAt < locks
                && !Map.class.isAssignableFrom(entry.getPersister().getMappedClass());
    }

    /** Nobody else can change it then. An update of only some columns may have left others stale. */
    private static boolean hasWrittenWholeRow(EntityEntry entry) {
        EntityPersister persister = entry.getPersister();
        return entry.getLockMode() == LockMode.WRITE
                && !persister.getEntityMetamodel().isDynamicUpdate()
                && persister.getPropertySpaces().length == 1
                && !(persister.isVersioned() && hasUnversionedColumn(persister));
    }

    /** An update may have written only the version, which says nothing of such a column. */
    private static boolean hasUnversionedColumn(EntityPersister persister) {
        return IntStream.range(0, persister.getPropertyTypes().length)
                .anyMatch(i -> !persister.getPropertyVersionability()[i]
                        && persister.getPropertyUpdateability()[i]
                        && Values.hasColumns(persister.getPropertyTypes()[i]));
    }

    private static OptimisticLockException refusal(PendingWrite write, String attribute) {
        return new OptimisticLockException(
                write.entry().getEntityName() + " with id " + write.entry().getId()
                        + " was loaded before a lock was acquired, and its '" + attribute
                        + "' has since been changed in the database. This write would undo that. Take the lock first, and then load the entity",
                null,
                write.entity());
    }
}
