package io.github.redislock.benchmark;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the switches that narrow a run, each a list of names with commas between them. */
public final class Selection {

    private Selection() {}

    /** Returns those that the property names, or all if it names none. An unknown name is refused. */
    public static <T extends Enum<T>> Set<T> of(String property, Class<T> type) {
        List<T> named = names(property).stream()
                .map(name -> Enum.valueOf(type, name.toUpperCase(Locale.ROOT)))
                .toList();
        return named.isEmpty() ? EnumSet.allOf(type) : EnumSet.copyOf(named);
    }

    static List<String> names(String property) {
        return Stream.of(System.getProperty(property, "")
                        .toLowerCase(Locale.ROOT)
                        .split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
