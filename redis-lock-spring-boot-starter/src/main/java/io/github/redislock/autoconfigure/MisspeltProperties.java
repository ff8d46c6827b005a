package io.github.redislock.autoconfigure;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/** Boot ignores a setting that it does not know, and an instance that ignored its key prefix would exclude nobody. */
@Slf4j
final class MisspeltProperties {

    private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("lock");
    private static final List<String> SETTINGS = Stream.concat(
                    Stream.of(BeanUtils.getPropertyDescriptors(RedisLockProperties.class))
                            .filter(property -> property.getWriteMethod() != null)
                            .map(property -> DataObjectPropertyName.toDashedForm(property.getName())),
                    Stream.of("endpoint.force-release"))
            .toList();

    /** A name that is further than this from any of ours may be the application's own. */
    private static final int TYPO = 2;

    private MisspeltProperties() {}

    static void refuse(Environment environment) {
        for (var source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                names.stream().filter(PREFIX::isAncestorOf).forEach(name -> check(name, names));
            }
        }
    }

    private static void check(ConfigurationPropertyName name, IterableConfigurationPropertySource source) {
        String given = IntStream.range(1, name.getNumberOfElements())
                .mapToObj(i -> name.getElement(i, ConfigurationPropertyName.Form.UNIFORM))
                .collect(Collectors.joining());
        String nearest = Collections.min(SETTINGS, Comparator.comparingInt(setting -> distance(given, setting)));
        int distance = distance(given, nearest);
        // An environment variable such as LOCK_KEY_PREFIX is listed as lock.key.prefix, and still works.
        if (distance == 0 && source.getConfigurationProperty(PREFIX.append(nearest)) != null) {
            return;
        }
        String message = "There is no setting " + name + ". The nearest is lock." + nearest;
        if (distance <= TYPO) {
            throw new IllegalStateException(message);
        }
        log.warn("{}. If it is the application's own, ignore this", message);
    }

    /** Counts the edits between two names. A name that is a whole part of a setting is nearly a typo. */
    private static int distance(String given, String setting) {
        String known = setting.replaceAll("[-.]", "");
        int[] edits = IntStream.rangeClosed(0, known.length()).toArray();
        for (int i = 0; i < given.length(); i++) {
            int diagonal = edits[0]++;
            for (int j = 1; j <= known.length(); j++) {
                int replaced = diagonal + (given.charAt(i) == known.charAt(j - 1) ? 0 : 1);
                diagonal = edits[j];
                edits[j] = Math.min(replaced, Math.min(edits[j], edits[j - 1]) + 1);
            }
        }
        return Math.min(edits[known.length()], known.contains(given) ? TYPO + 1 : Integer.MAX_VALUE);
    }
}
