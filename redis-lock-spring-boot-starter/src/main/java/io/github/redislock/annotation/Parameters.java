package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;

/**
 * The names that a method's expressions may use.
 *
 * @param declaration where the annotation was written. One on an interface uses that interface's names
 */
record Parameters(Method declaration, Map<String, Integer> indexes, BeanFactory beans) {

    static Parameters of(Method declaration, BeanFactory beans) {
        Map<String, Integer> indexes = new HashMap<>();
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(declaration);
        for (int i = 0; i < declaration.getParameterCount(); i++) {
            indexes.putIfAbsent("p" + i, i);
            indexes.putIfAbsent("a" + i, i);
            if (names != null && i < names.length) {
                indexes.put(names[i], i);
            }
        }
        return new Parameters(declaration, indexes, beans);
    }
}
