package io.github.redislock.persistence;

import jakarta.persistence.CacheRetrieveMode;
import java.sql.Blob;
import java.sql.Clob;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ListType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Compares what a session loaded with what the database has now. It reads through a second session on the same
 * connection, which is opened only when needed, so the first one is left as it was.
 */
@RequiredArgsConstructor
final class StoredState implements AutoCloseable {

    /** An element of a collection, which equals the same one from another session. */
    @RequiredArgsConstructor
    private final class Element {

        private final Type type;
        private final @Nullable Object position;
        private final @Nullable Object value;

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Element element
                    && Objects.equals(position, element.position)
                    && isEqual(type, value, element.value);
        }

        @Override
        public int hashCode() {
            return value == null || !isComparable(type, value) ? 0 : type.getHashCode(value, session.getFactory());
        }
    }

    private final EventSource session;
    private @Nullable EventSource probe;

    boolean exists(EntityEntry entry) {
        return read(entry) != null;
    }

    boolean hasSameColumns(EntityEntry entry, Object entity, boolean onlyWritable) {
        if (isRowLocked(entry)) {
            return true;
        }
        Object[] stored = read(entry);
        Object[] loaded = EntityState.asLoaded(entry, entity);
        Type[] types = entry.getPersister().getPropertyTypes();
        boolean[] written = entry.getPersister().getPropertyUpdateability();
        return stored != null
                && IntStream.range(0, types.length)
                        .allMatch(i -> (onlyWritable && !written[i])
                                || EntityState.matches(
                                        types[i],
                                        loaded[i],
                                        stored[i],
                                        (type, ours, theirs) ->
                                                type instanceof CollectionType || isEqual(type, ours, theirs)));
    }

    boolean hasSameElements(EntityEntry owner, PersistentCollection<?> collection) {
        Object[] stored = read(owner);
        return stored != null
                && EntityState.allMatch(
                        owner.getPersister().getPropertyTypes(),
                        stored,
                        stored,
                        (type, theirs, same) -> !(type instanceof CollectionType candidate
                                        && candidate.getRole().equals(collection.getRole()))
                                || hasSameElements(candidate, collection, theirs));
    }

    @Override
    public void close() {
        if (probe != null) {
            probe.close();
        }
    }

    /** Nobody else can have changed a row that this transaction wrote, though the database may have rounded its values. */
    private static boolean isRowLocked(EntityEntry entry) {
        return entry.getLockMode() == LockMode.WRITE;
    }

    private Object @Nullable [] read(EntityEntry entry) {
        if (probe == null) {
            probe = session.sessionWithOptions().connection().openSession().unwrap(EventSource.class);
            probe.setHibernateFlushMode(FlushMode.MANUAL);
            probe.setCacheMode(CacheMode.IGNORE);
            probe.setProperty("jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS);
        }
        Object copy = Hibernate.unproxy(probe.find(entry.getPersister().getMappedClass(), entry.getId()));
        return copy == null
                ? null
                : EntityState.asLoaded(probe.getPersistenceContextInternal().getEntry(copy), copy);
    }

    private boolean hasSameElements(CollectionType type, @Nullable Object ours, @Nullable Object theirs) {
        if (ours instanceof PersistentCollection<?> loaded
                && loaded.wasInitialized()
                && theirs instanceof PersistentCollection<?> stored) {
            Hibernate.initialize(stored);
            return elements(type, loaded).equals(elements(type, stored));
        }
        return true;
    }

    /** Counts the elements that a collection had when it was loaded or last flushed. */
    private Map<Element, Integer> elements(CollectionType type, PersistentCollection<?> collection) {
        Type elementType = type.getElementType(session.getFactory());
        Object snapshot = collection.getStoredSnapshot() != null ? collection.getStoredSnapshot() : collection;
        Map<Element, Integer> counts = new HashMap<>();
        if (snapshot instanceof Map<?, ?> map) {
            map.forEach((key, value) -> counts.merge(
                    new Element(
                            elementType, collection instanceof Map && key instanceof Comparable ? key : null, value),
                    1,
                    Integer::sum));
        } else if (snapshot instanceof Collection<?> values) {
            values.forEach(value -> counts.merge(
                    new Element(elementType, type instanceof ListType ? counts.size() : null, value), 1, Integer::sum));
        }
        return counts;
    }

    private boolean isEqual(Type type, @Nullable Object ours, @Nullable Object theirs) {
        return !EntityState.isFetched(ours)
                || !EntityState.isFetched(theirs)
                || (ours != null && theirs != null && !isComparable(type, ours))
                || type.isEqual(ours, theirs, session.getFactory());
    }

    /** A value that does not even equal its own copy, such as JSON with no {@code equals}, would always seem stale. */
    private boolean isComparable(Type type, Object value) {
        return !(value instanceof Blob || value instanceof Clob)
                && type.isEqual(value, type.deepCopy(value, session.getFactory()), session.getFactory());
    }
}
