package io.github.redislock.persistence;

import java.sql.Blob;
import java.sql.Clob;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.event.spi.EventSource;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.AnyType;
import org.hibernate.type.BasicType;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.OneToOneType;
import org.hibernate.type.Type;
import org.hibernate.type.descriptor.converter.spi.BasicValueConverter;
import org.jspecify.annotations.Nullable;

/** Compares the values that two sessions have for one attribute, by what they put in its columns. */
record Values(EventSource session, Rounding rounding) {

    /** Hibernate has stand-ins for a lazy attribute, and for the column of another entity's collection. */
    static boolean isKnown(@Nullable Object value) {
        return value != LazyPropertyInitializer.UNFETCHED_PROPERTY
                && value != PropertyAccessStrategyBackRefImpl.UNKNOWN;
    }

    static boolean hasColumns(Type type) {
        return !(type instanceof CollectionType || type instanceof OneToOneType);
    }

    boolean same(Type type, @Nullable Object one, @Nullable Object other) {
        if (one == other || !hasColumns(type) || !isKnown(one) || !isKnown(other)) {
            return true;
        } else if (type instanceof ComponentType embedded) {
            return sameParts(embedded, one, other);
        } else if (one == null || other == null) {
            return false;
        } else if (type instanceof AnyType) {
            return Objects.equals(session.bestGuessEntityName(one), session.bestGuessEntityName(other))
                    && Objects.equals(idOf(one), idOf(other));
        }
        return type.isEqual(one, other, session.getFactory())
                || (!type.isAssociationType() && sameWhenStored(type, one, other));
    }

    @Nullable
    Object idOf(Object entity) {
        return session.getFactory().getPersistenceUnitUtil().getIdentifier(entity);
    }

    /** An embeddable with nothing in it is stored as null is. */
    private boolean sameParts(ComponentType embedded, @Nullable Object one, @Nullable Object other) {
        Type[] types = embedded.getSubtypes();
        Object[] ones = one == null ? new Object[types.length] : embedded.getPropertyValues(one);
        Object[] others = other == null ? new Object[types.length] : embedded.getPropertyValues(other);
        return (one == null || other == null || one.getClass() == other.getClass())
                && IntStream.range(0, types.length).allMatch(i -> same(types[i], ones[i], others[i]));
    }

    /**
     * A class may have no {@code equals}, so the form in which it is stored is tried too. If no form even equals that of
     * a copy, as with a stream or random encryption, nothing shows a change.
     */
    private boolean sameWhenStored(Type type, Object one, Object other) {
        if (one instanceof Blob || one instanceof Clob) {
            return true;
        }
        Object ours = stored(type, one);
        Object theirs = stored(type, other);
        if (Objects.deepEquals(ours, theirs) || rounding.explains(one, other) || rounding.explains(ours, theirs)) {
            return true;
        }
        Object copy = type.deepCopy(one, session.getFactory());
        return !type.isEqual(one, copy, session.getFactory()) && !Objects.deepEquals(ours, stored(type, copy));
    }

    @SuppressWarnings("unchecked") // The value is of the converter's own attribute.
    private @Nullable Object stored(Type type, Object value) {
        BasicValueConverter<Object, ?> converter =
                type instanceof BasicType<?> basic ? (BasicValueConverter<Object, ?>) basic.getValueConverter() : null;
        return converter != null ? converter.toRelationalValue(value) : type.disassemble(value, session, null);
    }
}
