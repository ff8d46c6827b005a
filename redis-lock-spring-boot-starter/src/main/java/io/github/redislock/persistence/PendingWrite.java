package io.github.redislock.persistence;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventSource;
import org.hibernate.event.spi.FlushEntityEvent;
import org.hibernate.generator.Generator;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.ArrayType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * What a flush is about to write of one entity that is in the database.
 *
 * @param changed the attributes that the application has changed
 */
record PendingWrite(EntityEntry entry, Object entity, BitSet changed, List<CollectionWrite> collections) {

    /**
     * A loaded collection that is changed or replaced.
     *
     * @param attribute the entity's attribute that it is, or is inside
     */
    record CollectionWrite(int attribute, PersistentCollection<?> collection, boolean replaced) {}

    /** Returns null if there is nothing. */
    static @Nullable PendingWrite of(FlushEntityEvent event) {
        EntityEntry entry = event.getEntityEntry();
        EntityPersister persister = entry.getPersister();
        boolean deleted = entry.getStatus() == Status.DELETED;
        int[] dirty = event.getDirtyProperties();
        if (!entry.isExistsInDatabase() || (dirty == null && !deleted && !persister.hasCollections())) {
            return null;
        }
        List<CollectionWrite> collections = new ArrayList<>(0);
        Object[] now = event.getPropertyValues();
        Object[] loaded = entry.getLoadedState() != null ? entry.getLoadedState() : now;
        for (int i = 0; !deleted && persister.hasCollections() && i < loaded.length; i++) {
            collect(event.getSession(), i, persister.getPropertyTypes()[i], loaded[i], now[i], collections);
        }
        if (dirty == null && !deleted && collections.isEmpty()) {
            return null;
        }
        BitSet changed = new BitSet();
        Stream.ofNullable(dirty).flatMapToInt(IntStream::of).forEach(changed::set);
        return new PendingWrite(entry, event.getEntity(), changed, collections);
    }

    /** Returns the attributes whose columns are overwritten. */
    BitSet overwritten() {
        EntityPersister persister = entry.getPersister();
        Set<String> tables = new HashSet<>();
        changed.stream().forEach(attribute -> tables.addAll(tablesOf(attribute)));
        // A value such as an @UpdateTimestamp is made after the dirty check, and brings its whole table into the
        // update.
        Generator[] generators = persister.getEntityMetamodel().getGenerators();
        for (int i = 0; !changed.isEmpty() && i < generators.length; i++) {
            if (generators[i] != null && generators[i].generatesOnUpdate()) {
                tables.addAll(tablesOf(i));
            }
        }
        BitSet overwritten = new BitSet();
        for (int i = 0; i < persister.getPropertyTypes().length; i++) {
            boolean inStatement = entry.getStatus() == Status.DELETED
                    || (persister.getEntityMetamodel().isDynamicUpdate()
                            ? changed.get(i)
                            : !Collections.disjoint(tables, tablesOf(i)));
            overwritten.set(
                    i,
                    inStatement
                            && persister.getPropertyUpdateability()[i]
                            && Values.hasColumns(persister.getPropertyTypes()[i]));
        }
        return overwritten;
    }

    private Set<String> tablesOf(int attribute) {
        Set<String> tables = new HashSet<>();
        if (Values.hasColumns(entry.getPersister().getPropertyTypes()[attribute])) {
            entry.getPersister()
                    .getAttributeMapping(attribute)
                    .forEachSelectable((index, column) -> tables.add(column.getContainingTableExpression()));
        }
        return tables;
    }

    private static void collect(
            EventSource session,
            int attribute,
            Type type,
            @Nullable Object loaded,
            @Nullable Object now,
            List<CollectionWrite> found) {
        Object tracked = type instanceof ArrayType && loaded != null
                ? session.getPersistenceContextInternal().getCollectionHolder(loaded)
                : loaded;
        if (tracked instanceof PersistentCollection<?> collection) {
            if (collection.wasInitialized() && (loaded != now || collection.isDirty())) {
                found.add(new CollectionWrite(attribute, collection, loaded != now));
            }
        } else if (type instanceof ComponentType embedded && loaded != null && Values.isKnown(loaded)) {
            Object[] before = embedded.getPropertyValues(loaded);
            Object[] after = now == null ? new Object[before.length] : embedded.getPropertyValues(now);
            for (int i = 0; i < before.length; i++) {
                collect(session, attribute, embedded.getSubtypes()[i], before[i], after[i], found);
            }
        }
    }
}
