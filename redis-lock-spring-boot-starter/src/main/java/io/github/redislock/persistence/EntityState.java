package io.github.redislock.persistence;

import jakarta.persistence.EntityNotFoundException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Reads the state of an entity attribute by attribute, looking inside its embedded objects. */
final class EntityState {

    /** A question about one attribute in two states of an entity. */
    interface Comparison {

        boolean holds(Type type, @Nullable Object one, @Nullable Object other);
    }

    private EntityState() {}

    static boolean allMatch(Type[] types, @Nullable Object[] ones, @Nullable Object[] others, Comparison comparison) {
        for (int i = 0; i < types.length; i++) {
            if (!matches(types[i], ones[i], others[i], comparison)) {
                return false;
            }
        }
        return true;
    }

    static boolean matches(Type type, @Nullable Object one, @Nullable Object other, Comparison comparison) {
        if (one == PropertyAccessStrategyBackRefImpl.UNKNOWN || other == PropertyAccessStrategyBackRefImpl.UNKNOWN) {
            return true;
        } else if (type instanceof ComponentType embedded && isValue(one) && isValue(other)) {
            return allMatch(
                    embedded.getSubtypes(),
                    embedded.getPropertyValues(one),
                    embedded.getPropertyValues(other),
                    comparison);
        }
        return comparison.holds(type, one, other);
    }

    static boolean isFetched(@Nullable Object value) {
        return value != LazyPropertyInitializer.UNFETCHED_PROPERTY;
    }

    /** Returns the state that an entity was loaded with. Hibernate keeps none for a read-only one. */
    static Object[] asLoaded(EntityEntry entry, Object entity) {
        return entry.getLoadedState() != null
                ? entry.getLoadedState()
                : entry.getPersister().getValues(entity);
    }

    static boolean hasUnflushedChanges(EventSource session, EntityEntry entry, Object entity) {
        EntityPersister persister = entry.getPersister();
        return !allMatch(
                persister.getPropertyTypes(),
                asLoaded(entry, entity),
                persister.getValues(entity),
                (type, loaded, now) -> {
                    if (type instanceof CollectionType) {
                        return loaded == now
                                && !(now instanceof PersistentCollection<?> collection
                                        && isChanged(session, collection));
                    }
                    return loaded == now
                            || (isFetched(loaded) && isFetched(now) && type.isEqual(loaded, now, session.getFactory()));
                });
    }

    static List<PersistentCollection<?>> collections(EntityPersister persister, Object entity) {
        List<PersistentCollection<?>> found = new ArrayList<>();
        Object[] values = persister.getValues(entity);
        allMatch(
                persister.getPropertyTypes(),
                values,
                values,
                (type, value, same) -> !(value instanceof PersistentCollection<?> collection) || found.add(collection));
        return found;
    }

    /**
     * Reads an entity's row and its stale collections again. Hibernate's own refresh would also read the entities that
     * it cascades to, and discard their unflushed changes.
     */
    static void reload(EventSource session, EntityEntry entry, Object entity, List<PersistentCollection<?>> stale) {
        PersistenceContext context = session.getPersistenceContextInternal();
        boolean readOnly = entry.getStatus() == Status.READ_ONLY;
        Set<String> roles = stale.stream().map(PersistentCollection::getRole).collect(Collectors.toSet());
        Object proxy = context.removeEntityHolder(entry.getEntityKey()).getProxy();
        for (PersistentCollection<?> collection : stale) {
            CollectionKey key = new CollectionKey(
                    context.removeCollectionEntry(collection).getLoadedPersister(), collection.getKey());
            context.removeCollectionByKey(key);
            collection.unsetSession(session);
        }
        context.removeEntry(entity);
        if (entry.getPersister().load(entry.getId(), entity, LockMode.NONE, session) == null) {
            throw new EntityNotFoundException(
                    entry.getEntityName() + " with id " + entry.getId() + " was deleted as it was being refreshed");
        }
        if (proxy != null) {
            context.addProxy(entry.getEntityKey(), proxy);
        }
        context.getEntry(entity).setLockMode(entry.getLockMode());
        session.setReadOnly(entity, readOnly);
        // What was loaded must stay usable after the session has closed.
        collections(entry.getPersister(), entity).stream()
                .filter(collection -> roles.contains(collection.getRole()))
                .forEach(Hibernate::initialize);
    }

    /** Changing an element in place leaves no mark on its collection. */
    private static boolean isChanged(EventSource session, PersistentCollection<?> collection) {
        CollectionEntry mapping = session.getPersistenceContextInternal().getCollectionEntry(collection);
        return collection.isDirty()
                || collection.hasQueuedOperations()
                || mapping == null
                || mapping.getLoadedPersister() == null
                || (collection.wasInitialized()
                        && mapping.getLoadedPersister().isMutable()
                        && !collection.equalsSnapshot(mapping.getLoadedPersister()));
    }

    private static boolean isValue(@Nullable Object value) {
        return value != null && isFetched(value);
    }
}
