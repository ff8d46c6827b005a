package io.github.redislock.persistence;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.hibernate.LockMode;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.ComponentType;
import org.hibernate.type.EntityType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** The columns of one entity, as its session loaded them. Its collections are no part of that. */
final class Row {

    private final EventSource session;
    private final EntityEntry entry;
    private final EntityPersister persister;
    private final Object entity;
    private final Type[] types;
    private final @Nullable Object[] loaded;
    private final Values exact;

    Row(EventSource session, EntityEntry entry, Object entity) {
        this.session = session;
        this.entry = entry;
        this.persister = entry.getPersister();
        this.entity = entity;
        this.types = persister.getPropertyTypes();
        this.loaded = ReadMark.of(entry).loadedState(entry, entity);
        this.exact = new Values(session, Rounding.NONE);
    }

    boolean hasUnflushedChanges() {
        Object[] now = persister.getValues(entity);
        return IntStream.range(0, types.length)
                .filter(i -> !persister.getPropertyNames()[i].equals("_identifierMapper")) // That of an @IdClass.
                .anyMatch(i -> !exact.same(types[i], loaded[i], now[i]));
    }

    /** Returns the attributes that somebody else has changed. */
    BitSet differences(@Nullable Object[] stored) {
        BitSet differences = new BitSet();
        for (int i = 0; i < types.length; i++) {
            // What this transaction left out of an insert may have been given a default.
            boolean defaulted = loaded[i] == null
                    && entry.getLockMode() == LockMode.WRITE
                    && !ReadMark.of(entry).wasLoaded
                    && (persister.getEntityMetamodel().isDynamicInsert()
                            || !persister.getPropertyInsertability()[i]);
            differences.set(i, !defaulted && !comparing(i).same(types[i], loaded[i], stored[i]));
        }
        // A formula may have changed with this transaction's own work on other rows.
        return differences.stream()
                        .allMatch(i ->
                                !persister.getPropertyUpdateability()[i] && hasColumn(i, SelectableMapping::isFormula))
                ? new BitSet()
                : differences;
    }

    /** PostgreSQL cannot read one outside a transaction. */
    boolean hasLargeObject() {
        return IntStream.range(0, types.length)
                .anyMatch(i -> hasColumn(
                        i, column -> column.getJdbcMapping().getJdbcType().isLob()));
    }

    /** Copies those in. The objects that the application may have kept, such as embeddables, stay the same ones. */
    void catchUpWith(@Nullable Object[] stored) {
        BitSet differences = differences(stored);
        differences.stream().forEach(i -> {
            Object value = caughtUp(types[i], persister.getValue(entity, i), stored[i], comparing(i));
            persister.setValue(entity, i, value);
            loaded[i] = types[i].deepCopy(value, session.getFactory());
        });
        if (!differences.isEmpty()) {
            // What such a callback works out from the columns could otherwise be written back over them.
            session.getFactory().getEventEngine().getCallbackRegistry().postLoad(entity);
        }
    }

    private @Nullable Object caughtUp(Type type, @Nullable Object ours, @Nullable Object theirs, Values values) {
        if (!Values.hasColumns(type) || values.same(type, ours, theirs)) {
            return ours;
        } else if (theirs == null) {
            return null;
        } else if (type.isAssociationType()) {
            String target = type instanceof EntityType known
                    ? known.getAssociatedEntityName()
                    : session.bestGuessEntityName(theirs);
            return session.internalLoad(target, values.idOf(theirs), true, false);
        } else if (type instanceof ComponentType embedded) {
            boolean inPlace = ours != null && ours.getClass() == theirs.getClass();
            Object[] parts = embedded.getPropertyValues(theirs);
            Object[] ourParts = inPlace ? embedded.getPropertyValues(ours) : new Object[parts.length];
            for (int i = 0; i < parts.length; i++) {
                parts[i] = caughtUp(embedded.getSubtypes()[i], ourParts[i], parts[i], values);
            }
            return embedded.replacePropertyValues(inPlace ? ours : theirs, parts, session);
        }
        return theirs;
    }

    private boolean hasColumn(int attribute, Predicate<SelectableMapping> which) {
        List<SelectableMapping> columns = new ArrayList<>();
        if (Values.hasColumns(types[attribute])) {
            persister.getAttributeMapping(attribute).forEachSelectable((index, column) -> columns.add(column));
        }
        return columns.stream().anyMatch(which);
    }

    private Values comparing(int attribute) {
        return ReadMark.of(entry).written && Values.hasColumns(types[attribute])
                ? new Values(session, Rounding.of(persister.getAttributeMapping(attribute)))
                : exact;
    }
}
