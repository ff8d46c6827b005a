package io.github.redislock.annotation;

import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Reads from bytecode which methods one method calls on {@code this}. It follows how high the operand stack is, and
 * where on that {@code this} lies. At an instruction that it does not follow, it forgets those places.
 */
final class CallsOnThis extends MethodVisitor {

    private record Stack(int height, NavigableSet<Integer> thisAt) {}

    /** Stands among the calls of a method that uses the lock's own API. */
    static final String TAKES_A_LOCK = "";

    private static final Set<String> LOCKS =
            Set.of(Type.getInternalName(RedisLock.class), Type.getInternalName(Lockable.class));

    private final String className;
    private final Set<String> calls;
    private final Map<Label, Stack> atJumpTargets = new HashMap<>();
    private NavigableSet<Integer> thisAt = new TreeSet<>();
    private int height;
    private boolean fallsThrough = true;

    private CallsOnThis(String className, Set<String> calls) {
        super(SpringAsmInfo.ASM_VERSION);
        this.className = className;
        this.calls = calls;
    }

    /** Returns the calls of each method, all as a name and a descriptor. A class with no class file gives none. */
    static Map<String, Set<String>> in(Class<?> type) {
        Map<String, Set<String>> byMethod = new HashMap<>();
        try (InputStream bytes = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            if (bytes != null) {
                new ClassReader(bytes)
                        .accept(
                                new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                                    @Override
                                    public MethodVisitor visitMethod(
                                            int access,
                                            String name,
                                            String descriptor,
                                            @Nullable String signature,
                                            String @Nullable [] exceptions) {
                                        return new CallsOnThis(
                                                Type.getInternalName(type),
                                                byMethod.computeIfAbsent(name + descriptor, unused -> new HashSet<>()));
                                    }
                                },
                                ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return byMethod;
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean toSuper = opcode == Opcodes.INVOKESPECIAL && !owner.equals(className);
        invoke(
                descriptor,
                opcode != Opcodes.INVOKESTATIC,
                opcode == Opcodes.INVOKESTATIC || toSuper ? null : name + descriptor);
        if (LOCKS.contains(owner)) {
            calls.add(TAKES_A_LOCK);
        }
    }

    /** A lambda or a method reference, which is bound to its first argument. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle factory, Object... arguments) {
        invoke(
                descriptor,
                false,
                arguments.length > 1
                                && arguments[1] instanceof Handle target
                                && target.getTag() != Opcodes.H_INVOKESTATIC
                        ? target.getName() + target.getDesc()
                        : null);
    }

    @Override
    public void visitVarInsn(int opcode, int variable) {
        if (opcode == Opcodes.ALOAD && variable == 0) {
            thisAt.add(height);
        }
        int size = switch (opcode) {
            case Opcodes.LLOAD, Opcodes.DLOAD, Opcodes.LSTORE, Opcodes.DSTORE -> 2;
            default -> 1;
        };
        height += opcode <= Opcodes.ALOAD ? size : 0;
        replace(opcode <= Opcodes.ALOAD ? 0 : size, 0);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        int object = opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD ? 1 : 0;
        boolean reads = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
        replace(reads ? object : object + size, reads ? size : 0);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        replace(opcode == Opcodes.NEW ? 0 : 1, 1);
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        replace(opcode == Opcodes.NEWARRAY ? 1 : 0, 1);
    }

    @Override
    public void visitLdcInsn(Object value) {
        replace(0, value instanceof Long || value instanceof Double ? 2 : 1);
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode == Opcodes.DUP && thisAt.contains(height - 1)) {
            thisAt.add(height++);
        } else if ((opcode >= Opcodes.DUP_X1 && opcode <= Opcodes.SWAP)
                || (opcode > Opcodes.DCMPG && opcode != Opcodes.ARRAYLENGTH)) {
            thisAt.clear();
            fallsThrough = opcode != Opcodes.ATHROW && !(opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN);
        } else {
            int change = changeOfHeight(opcode);
            replace(Math.max(0, -change), Math.max(0, change));
        }
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        replace(opcode == Opcodes.GOTO ? 0 : opcode >= Opcodes.IF_ICMPEQ && opcode <= Opcodes.IF_ACMPNE ? 2 : 1, 0);
        atJumpTargets.merge(target, new Stack(height, new TreeSet<>(thisAt)), (earlier, later) -> {
            earlier.thisAt().retainAll(later.thisAt());
            return earlier;
        });
        fallsThrough = opcode != Opcodes.GOTO;
    }

    @Override
    public void visitLabel(Label label) {
        Stack jumped = atJumpTargets.get(label);
        if (jumped != null && fallsThrough) {
            thisAt.retainAll(jumped.thisAt());
        } else if (!fallsThrough) {
            thisAt = jumped == null ? new TreeSet<>() : jumped.thisAt();
            height = jumped == null ? height : jumped.height();
        }
        fallsThrough = true;
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... labels) {
        thisAt.clear();
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] labels) {
        thisAt.clear();
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        replace(dimensions, 1);
    }

    private void invoke(String descriptor, boolean hasReceiver, @Nullable String callee) {
        int sizes = Type.getArgumentsAndReturnSizes(descriptor);
        int operands = (sizes >> 2) - (hasReceiver ? 0 : 1);
        if (callee != null && thisAt.contains(height - operands)) {
            calls.add(callee);
        }
        replace(operands, sizes & 3);
    }

    private void replace(int taken, int given) {
        thisAt.tailSet(height - taken).clear();
        height += given - taken;
    }

    /** For constants, arrays and arithmetic. A long or a double takes two places, and has the odd opcode of each pair. */
    private static int changeOfHeight(int opcode) {
        return switch (opcode) {
            case Opcodes.LCONST_0, Opcodes.LCONST_1, Opcodes.DCONST_0, Opcodes.DCONST_1 -> 2;
            case Opcodes.DUP, Opcodes.I2L, Opcodes.I2D, Opcodes.F2L, Opcodes.F2D -> 1;
            case Opcodes.NOP, Opcodes.LALOAD, Opcodes.DALOAD, Opcodes.ARRAYLENGTH -> 0;
            case Opcodes.POP, Opcodes.L2I, Opcodes.L2F, Opcodes.D2I, Opcodes.D2F, Opcodes.FCMPL, Opcodes.FCMPG -> -1;
            case Opcodes.POP2 -> -2;
            case Opcodes.LCMP, Opcodes.DCMPL, Opcodes.DCMPG -> -3;
            case Opcodes.LASTORE, Opcodes.DASTORE -> -4;
            default -> {
                if (opcode <= Opcodes.SASTORE) {
                    yield opcode <= Opcodes.DCONST_1 ? 1 : opcode <= Opcodes.SALOAD ? -1 : -3;
                } else if (opcode <= Opcodes.DREM || (opcode >= Opcodes.IAND && opcode <= Opcodes.LXOR)) {
                    yield -1 - opcode % 2;
                }
                yield opcode >= Opcodes.ISHL && opcode <= Opcodes.LUSHR ? -1 : 0;
            }
        };
    }
}
