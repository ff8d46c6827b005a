package io.github.redislock.persistence;

import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.CacheStoreMode;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.BasicType;
import org.hibernate.type.EntityType;
import org.jspecify.annotations.Nullable;

/**
 * Reads what is stored now. It uses a second session on the same connection, so the first is left as it was, and that
 * one's filters and caches play no part.
 */
@RequiredArgsConstructor
final class Database implements AutoCloseable {

    /** @param hidden whether a restriction of its mapping keeps queries from finding it, as after a soft delete */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record StoredRow(@Nullable Object[] state, boolean hidden) {}

    private final EventSource session;
    private @Nullable EventSource second;

    /** Returns null if there is no such row. */
    @Nullable
    StoredRow row(EntityEntry entry, Object entity) {
        EntityPersister persister = entry.getPersister();
        EntityManager reader = second();
        Class<?> type = persister.getMappedClass();
        // An empty graph leaves out the associations, even the eager ones.
        Object copy = Hibernate.unproxy(reader.find(
                type, entry.getId(), Map.of("jakarta.persistence.fetchgraph", reader.createEntityGraph(type))));
        if (copy != null) {
            EntityEntry loaded = second().getPersistenceContextInternal().getEntry(copy);
            return new StoredRow(ReadMark.of(loaded).loadedState(loaded, copy), false);
        }
        // A snapshot ignores restrictions, but has only the plain columns in the same form.
        Object[] columns = persister.getDatabaseSnapshot(entry.getId(), second());
        if (columns == null) {
            return null;
        }
        @Nullable Object[] state = ReadMark.of(entry).loadedState(entry, entity).clone();
        for (int i = 0; i < state.length; i++) {
            boolean plain = persister.getPropertyTypes()[i] instanceof BasicType
                    && persister.getPropertyUpdateability()[i];
            state[i] = plain ? columns[i] : state[i];
        }
        return new StoredRow(state, true);
    }

    /** Returns each element, followed by its index or key if it has one. Loading the collection would hide two at one index. */
    @SuppressWarnings("removal") // As in CollectionRows, the element is known by its Type.
    List<Object[]> elements(CollectionPersister collection, Object owner) {
        String entity = collection.getOwnerEntityPersister().getEntityName();
        // To load entities could bring all their eager associations too.
        EntityPersister byId =
                collection.getCollectionType().getElementType(session.getFactory()) instanceof EntityType element
                                && element.getAssociatedEntityPersister(session.getFactory())
                                                .getIdentifierPropertyName()
                                        != null
                        ? element.getAssociatedEntityPersister(session.getFactory())
                        : null;
        // Both names come from the mapping.
        String query = (byId == null ? "select c" : "select id(c)") + (collection.hasIndex() ? ", index(c)" : "")
                + " from " + entity + " o join o" + collection.getRole().substring(entity.length())
                + " c where o = :owner";
        EntityManager reader = second();
        List<Object[]> rows = reader.createQuery(query, Object[].class)
                .setParameter("owner", owner)
                .getResultList();
        if (byId != null) {
            rows.forEach(row -> row[0] = second().internalLoad(byId.getEntityName(), row[0], false, false));
        }
        return rows;
    }

    /** Tells whether the first session sees less of a collection than this one does. */
    boolean isFiltered(CollectionPersister collection) {
        return collection.isAffectedByEnabledFilters(session) && !collection.isAffectedByEnabledFilters(second());
    }

    @Override
    public void close() {
        if (second != null) {
            second.close();
        }
    }

    private EventSource second() {
        if (second == null) {
            second = session.sessionWithOptions().connection().openSession().unwrap(EventSource.class);
            second.setHibernateFlushMode(FlushMode.MANUAL);
            second.setCacheMode(CacheMode.IGNORE);
            second.setProperty("jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS);
            second.setProperty("jakarta.persistence.cache.storeMode", CacheStoreMode.BYPASS);
        }
        return second;
    }
}
