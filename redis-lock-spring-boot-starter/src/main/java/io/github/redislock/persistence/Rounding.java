package io.github.redislock.persistence;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.Calendar;
import java.util.Date;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.hibernate.metamodel.mapping.ModelPart;
import org.jspecify.annotations.Nullable;

/**
 * What a database may have done to a value as it stored it. That can only explain a difference if this session wrote
 * the value: one that it read has been through the database already.
 */
enum Rounding {
    NONE,
    /** A number may have been rounded, but not to less than cents, or 0.40 set to 0 would pass for that. */
    TO_CENTS,
    /** The mapping gives the column a fixed scale, whatever that is. */
    TO_ANY_SCALE;

    private static final int CENTS = 2;
    private static final long NANOS_IN_A_SECOND = 1_000_000_000;

    static Rounding of(ModelPart attribute) {
        AtomicBoolean fixed = new AtomicBoolean();
        attribute.forEachSelectable((index, column) -> {
            if (column.getScale() != null && column.getScale() < CENTS && column.getPrecision() != null) {
                fixed.set(true);
            }
        });
        return fixed.get() ? TO_ANY_SCALE : TO_CENTS;
    }

    /** Tells whether the second value is what the first may have become. */
    boolean explains(@Nullable Object one, @Nullable Object other) {
        return this != NONE && one != null && other != null && becomes(one, other);
    }

    private boolean becomes(Object written, Object stored) {
        if (written instanceof String text && stored instanceof String padded) {
            return padded.startsWith(text)
                    && padded.chars().skip(text.length()).allMatch(character -> character == ' ');
        } else if (written instanceof BigDecimal exact && stored instanceof BigDecimal rounded) {
            return roundsTo(exact, rounded);
        } else if ((written instanceof Double || written instanceof Float) && stored instanceof Number rounded) {
            Number exact = (Number) written;
            return exact.floatValue() == rounded.doubleValue()
                    || Double.parseDouble(Float.toString(exact.floatValue())) == rounded.doubleValue()
                    || (Double.isFinite(exact.doubleValue() + rounded.doubleValue())
                            && roundsTo(
                                    new BigDecimal(exact.toString()),
                                    new BigDecimal(rounded.toString()).stripTrailingZeros()));
        }
        return asTime(written) instanceof Temporal exact
                && asTime(stored) instanceof Temporal rounded
                && roundsTo(exact, rounded);
    }

    private boolean roundsTo(BigDecimal exact, BigDecimal rounded) {
        int scale = Math.max(rounded.scale(), this == TO_CENTS ? CENTS : 0);
        return Stream.of(RoundingMode.HALF_UP, RoundingMode.HALF_EVEN)
                .anyMatch(mode -> exact.setScale(scale, mode).compareTo(rounded) == 0);
    }

    /** Some databases round a time and some cut it, to anything from microseconds to seconds. */
    private static boolean roundsTo(Temporal exact, Temporal rounded) {
        if (exact.getClass() != rounded.getClass() || !rounded.isSupported(ChronoField.NANO_OF_SECOND)) {
            return false;
        }
        long unit = NANOS_IN_A_SECOND;
        while (rounded.getLong(ChronoField.NANO_OF_SECOND) % unit != 0) {
            unit /= 10;
        }
        return Duration.between(exact, rounded).abs().compareTo(Duration.ofNanos(unit)) < 0;
    }

    @SuppressWarnings("JavaUtilDate") // Entities use it, and java.sql.Date has no toInstant.
    private static Object asTime(Object value) {
        if (value instanceof Date date) {
            return value instanceof Timestamp precise ? precise.toInstant() : Instant.ofEpochMilli(date.getTime());
        }
        return value instanceof Calendar calendar ? calendar.toInstant() : value;
    }
}
