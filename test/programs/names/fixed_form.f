c     The comment before a call lists the names of its items.
      program fixed
      real, target :: a(4), b(4)
      real, pointer :: alias(:)
      real values(3)
      character flag
      common /block/ flag, values
      alias => b
c     names: a b values
c$acc update if_present device(a,
c     A comment may come between.
c$acc+ b, values)
      end
