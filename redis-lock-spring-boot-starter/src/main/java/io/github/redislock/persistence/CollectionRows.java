package io.github.redislock.persistence;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.hibernate.LockMode;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.collection.CollectionPersister;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether writing a collection would undo somebody else's change to it. Hibernate adds to most collections a row
 * at a time, which undoes nothing. But it writes some whole or by index, and any whole once that is empty.
 */
final class CollectionRows {

    /** An element with its index or key. It equals the same one from another session. */
    @RequiredArgsConstructor
    @SuppressWarnings("removal") // Nothing else gives the type of an index.
    private final class Element {
        private final @Nullable Object value;
        private final @Nullable Object index;

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Element stored
                    && values.same(persister().getElementType(), value, stored.value)
                    && (!persister().hasIndex() || values.same(persister().getIndexType(), index, stored.index));
        }

        /** A value may have been rounded, so only a few kinds can be told apart by a hash. */
        @Override
        public int hashCode() {
            return index instanceof Integer position
                    ? position
                    : value instanceof String text
                            ? text.stripTrailing().hashCode()
                            : value != null && persister().getElementType().isEntityType()
                                    ? persister().getElementType().getHashCode(value, session.getFactory())
                                    : 0;
        }
    }

    private final EventSource session;
    private final PersistentCollection<?> collection;
    private final boolean replaced;
    private final @Nullable CollectionPersister persister;
    private final Values values;

    CollectionRows(EventSource session, EntityEntry owner, PendingWrite.CollectionWrite write) {
        CollectionEntry entry = session.getPersistenceContextInternal().getCollectionEntry(write.collection());
        this.session = session;
        this.collection = write.collection();
        this.replaced = write.replaced();
        this.persister = entry == null ? null : entry.getLoadedPersister();
        this.values = new Values(
                session,
                persister != null && ReadMark.of(owner).written
                        ? Rounding.of(persister.getAttributeMapping().getElementDescriptor())
                        : Rounding.NONE);
    }

    boolean overwritesAChange(Database database) {
        // An inverse collection writes nothing: its elements do, and are checked themselves.
        if (persister == null || persister.isInverse() || collection.getStoredSnapshot() == null) {
            return false;
        }
        Map<Element, Integer> loaded = count(elements(collection.getStoredSnapshot()));
        Map<Element, Integer> removed = without(loaded, count(elements(collection)));
        boolean whole = replaced
                || collection.empty()
                || collection.needsRecreate(persister)
                || (persister.hasIndex() && !(collection instanceof Map));
        if ((!whole && removed.isEmpty()) || database.isFiltered(persister)) {
            return false;
        }
        Map<Element, Integer> stored = count(database.elements(persister, collection.getOwner()).stream()
                .map(row -> new Element(row[0], row.length > 1 ? positionOf(row[1]) : null)));
        if (!whole) {
            return !without(removed, stored).isEmpty();
        }
        // A new entity with a generated id is inserted at once, and may so be there already.
        Map<Element, Integer> unknown = without(stored, loaded);
        unknown.keySet().removeIf(this::isOurNewEntity);
        return !unknown.isEmpty() || !without(loaded, stored).isEmpty();
    }

    private CollectionPersister persister() {
        return requireNonNull(persister);
    }

    private boolean isOurNewEntity(Element stored) {
        return persister().isOneToMany()
                && elements(collection).anyMatch(ours -> {
                    EntityEntry entry = session.getPersistenceContextInternal().getEntry(ours.value);
                    return entry != null && entry.getLockMode() == LockMode.WRITE && ours.equals(stored);
                });
    }

    /** A list may be stored from another number than zero. */
    private @Nullable Object positionOf(@Nullable Object index) {
        return collection instanceof Map || !(index instanceof Number number)
                ? index
                : number.intValue()
                        - persister().getAttributeMapping().getIndexMetadata().getListIndexBase();
    }

    /** Reads a collection or its snapshot. That of a set is a map, and so is that of a bag with ids. */
    private Stream<Element> elements(Object contents) {
        if (contents instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .filter(entry -> entry.getValue() != null)
                    .map(entry -> new Element(entry.getValue(), collection instanceof Map ? entry.getKey() : null));
        }
        List<?> list = new ArrayList<>((Collection<?>) contents);
        return IntStream.range(0, list.size())
                .filter(at -> list.get(at) != null)
                .mapToObj(at -> new Element(list.get(at), persister().hasIndex() ? at : null));
    }

    private static Map<Element, Integer> count(Stream<Element> elements) {
        return elements.collect(Collectors.toMap(element -> element, element -> 1, Integer::sum));
    }

    private static Map<Element, Integer> without(Map<Element, Integer> some, Map<Element, Integer> others) {
        Map<Element, Integer> rest = new HashMap<>(some);
        others.forEach(
                (element, times) -> rest.computeIfPresent(element, (same, left) -> left > times ? left - times : null));
        return rest;
    }
}
