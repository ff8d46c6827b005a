package io.github.redislock.persistence;

import jakarta.persistence.OptimisticLockException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventSource;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * Knows which entities of one session were read before the thread's latest lock, and so may be stale.
 *
 * <p>Acquiring a lock puts them all in <em>doubt</em>, in constant time. A doubted entity is compared with the
 * database, and refreshed if it differs: at once if the session has only a few, or else when it is found by id or
 * passed to a locked method. One that has unflushed changes is never refreshed. If an entity is still in doubt when it
 * is written, it is compared then, and the flush fails if it differs.
 */
@RequiredArgsConstructor
final class SessionFreshness {

    private static final int MAX_AT_ONCE = 200;

    /** Each lock earns a few comparisons, so that many locks over many entities cost their sum and not their product. */
    private static final int EARNED_BY_A_LOCK = 4;

    private final EventSource session;

    /** The number of locks that had been acquired when each entity was last known to be current. */
    private final Map<EntityEntry, Integer> currentAt = new WeakHashMap<>();

    private final List<PersistentCollection<?>> replaced = new ArrayList<>();
    private int locks;
    private long allowance = 2 * MAX_AT_ONCE;

    void doubtAll() {
        locks++;
        allowance += EARNED_BY_A_LOCK;
    }

    void refreshIfFew() {
        if (spend(session.getPersistenceContextInternal().getNumberOfManagedEntities())) {
            refreshAll(Stream.of(session.getPersistenceContextInternal().reentrantSafeEntityEntries())
                    .map(Map.Entry::getKey)
                    .toList());
        }
    }

    void refreshArguments(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            Object value = ObjectUtils.unwrapOptional(argument);
            Collection<?> several = value instanceof Object[] array
                    ? Arrays.asList(array)
                    : value instanceof Collection<?> collection ? collection : null;
            if (several == null) {
                refresh(value);
            } else if (Hibernate.isInitialized(several)
                    && several.stream().limit(MAX_AT_ONCE).anyMatch(one -> doubted(one) != null)
                    && spend(several.size())) {
                refreshAll(new ArrayList<>(several));
            }
        }
    }

    /** Refreshes an entity if it is in doubt and unchanged. Returns false if its row has been deleted. */
    boolean refresh(@Nullable Object entity) {
        try (StoredState stored = new StoredState(session)) {
            return refresh(entity, stored);
        }
    }

    void loaded(Object entity) {
        EntityEntry entry = session.getPersistenceContextInternal().getEntry(entity);
        if (entry != null) {
            currentAt.put(entry, locks);
        }
    }

    void checkRow(Object entity) {
        EntityEntry entry = doubted(entity);
        if (entry != null) {
            try (StoredState stored = new StoredState(session)) {
                failIf(!stored.hasSameColumns(entry, entity, true), entry, entity);
            }
        }
    }

    void checkCollection(@Nullable Object owner, @Nullable PersistentCollection<?> collection) {
        EntityEntry entry = doubted(owner);
        if (entry == null || owner == null || collection == null || entry.getStatus() != Status.MANAGED) {
            return;
        }
        CollectionEntry mapping = session.getPersistenceContextInternal().getCollectionEntry(collection);
        // An inverse collection writes nothing: its elements do, and are checked themselves.
        if (mapping != null
                && mapping.getLoadedPersister() != null
                && !mapping.getLoadedPersister().isInverse()) {
            try (StoredState stored = new StoredState(session)) {
                failIf(!stored.hasSameElements(entry, collection), entry, owner);
            }
        }
    }

    /** A refresh replaces a stale collection, and Hibernate would ignore a change to the old one. */
    void checkReplacedCollections() {
        for (PersistentCollection<?> collection : replaced) {
            if (collection.isDirty()) {
                throw new OptimisticLockException("The collection " + collection.getRole()
                        + " was changed through a reference from before a lock was acquired, "
                        + "but its entity has been refreshed since. Get the collection from the entity again");
            }
        }
    }

    private void refreshAll(List<?> entities) {
        try (StoredState stored = new StoredState(session)) {
            entities.forEach(entity -> refresh(entity, stored));
        }
    }

    private boolean refresh(@Nullable Object entityOrProxy, StoredState stored) {
        EntityEntry entry = doubted(entityOrProxy);
        if (entry == null || (entry.getStatus() != Status.MANAGED && entry.getStatus() != Status.READ_ONLY)) {
            return true;
        }
        Object entity = Hibernate.unproxy(entityOrProxy);
        if (EntityState.hasUnflushedChanges(session, entry, entity)) {
            return true;
        } else if (!stored.exists(entry)) {
            return false;
        }
        List<PersistentCollection<?>> stale = EntityState.collections(entry.getPersister(), entity).stream()
                .filter(collection -> !stored.hasSameElements(entry, collection))
                .toList();
        if (!stale.isEmpty() || !stored.hasSameColumns(entry, entity, false)) {
            replaced.addAll(stale);
            EntityState.reload(session, entry, entity, stale);
        }
        loaded(entity);
        return true;
    }

    private @Nullable EntityEntry doubted(@Nullable Object value) {
        LazyInitializer proxy = value instanceof HibernateProxy lazy ? lazy.getHibernateLazyInitializer() : null;
        if (value == null || (proxy != null && proxy.isUninitialized())) {
            return null;
        }
        EntityEntry entry =
                session.getPersistenceContextInternal().getEntry(proxy == null ? value : proxy.getImplementation());
        return entry != null && entry.isExistsInDatabase() && currentAt.getOrDefault(entry, 0) < locks ? entry : null;
    }

    private boolean spend(int comparisons) {
        boolean affordable = comparisons <= Math.min(MAX_AT_ONCE, allowance);
        allowance -= affordable ? comparisons : 0;
        return affordable;
    }

    private static void failIf(boolean stale, EntityEntry entry, Object entity) {
        if (stale) {
            throw new OptimisticLockException(
                    entry.getEntityName() + " with id " + entry.getId()
                            + " was loaded before a lock was acquired, and has since been changed in the database. "
                            + "It could not be refreshed, because it had unflushed changes or the session holds too many entities. Load it under the lock",
                    null,
                    entity);
        }
    }
}
