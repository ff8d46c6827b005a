package io.github.redislock.persistence;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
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
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * Tells whether writing a collection would undo somebody else's change to it. Hibernate adds to most collections a row
 * at a time, which undoes nothing. But it writes some whole or by index, and any whole once that is empty.
 */
@SuppressWarnings("removal") // Values compares by Type, which only these methods give.
final class CollectionRows {

    /** An element with its index or key. It equals the same one from another session. */
    @RequiredArgsConstructor
    private final class Element {
        private final @Nullable Object value;
        private final @Nullable Object index;

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Element stored
                    && same(persister().getElementType(), value, stored.value)
                    && (!persister().hasIndex() || same(persister().getIndexType(), index, stored.index));
        }

        /** A value may have been rounded, so only a few kinds can be told apart by a hash. */
        @Override
        public int hashCode() {
            return 31 * hash(persister().getElementType(), value)
                    + (persister().hasIndex() ? hash(persister().getIndexType(), index) : 0);
        }

        private boolean same(Type type, @Nullable Object one, @Nullable Object other) {
            return values.same(type, one, other) || values.same(type, other, one);
        }

        private int hash(Type type, @Nullable Object part) {
            if (part == null) {
                return 0;
            } else if (type instanceof ComponentType embedded) {
                Object[] parts = embedded.getPropertyValues(part);
                return IntStream.range(0, parts.length)
                        .map(i -> hash(embedded.getSubtypes()[i], parts[i]))
                        .reduce(0, (sum, next) -> 31 * sum + next);
            } else if (type.isEntityType()) {
                return type.getHashCode(part, session.getFactory());
            }
            if (part instanceof String text) {
                return text.stripTrailing().hashCode();
            } else if (part instanceof BigDecimal
                    || part instanceof Double
                    || part instanceof Instant
                    || part instanceof LocalDateTime) {
                return values.rounding() == Rounding.NONE
                        ? type.getHashCode(part instanceof BigDecimal number ? number.stripTrailingZeros() : part)
                        : 0;
            }
            return part instanceof Integer || part instanceof Long || part instanceof UUID || part instanceof LocalDate
                    ? part.hashCode()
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
        // An inverse collection writes only the positions of a list. Its elements write the rest, and are checked
        // themselves.
        if (persister == null
                || (persister.isInverse()
                        && !(persister.isOneToMany() && persister.hasIndex() && collection instanceof List))
                || collection.getStoredSnapshot() == null) {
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
                    return entry != null
                            && entry.getLockMode() == LockMode.WRITE
                            && values.same(persister().getElementType(), ours.value, stored.value)
                            && (stored.index == null || ours.equals(stored));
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
        List<?> list = contents instanceof Collection<?> several
                ? new ArrayList<>(several)
                : Arrays.asList(ObjectUtils.toObjectArray(
                        contents instanceof PersistentCollection<?> holder ? holder.getValue() : contents));
        return IntStream.range(0, list.size())
                .filter(at -> list.get(at) != null)
                .mapToObj(at -> new Element(list.get(at), persister().hasIndex() ? at : null));
    }

    /** An embeddable with nothing in it is read back as null, or not at all. */
    private Map<Element, Integer> count(Stream<Element> elements) {
        return elements.filter(element -> !values.same(persister().getElementType(), element.value, null))
                .collect(Collectors.toMap(element -> element, element -> 1, Integer::sum));
    }

    private static Map<Element, Integer> without(Map<Element, Integer> some, Map<Element, Integer> others) {
        Map<Element, Integer> rest = new HashMap<>(some);
        others.forEach(
                (element, times) -> rest.computeIfPresent(element, (same, left) -> left > times ? left - times : null));
        return rest;
    }
}
