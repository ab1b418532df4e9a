// 3 states and 7 transitions, the size of system 2 of Bazille et al., who do not give theirs.
// A machine is sound, worn or broken.
dtmc

module machine
  s : [0..2] init 0;

  [] s=0 -> 0.4 : true + 0.6 : (s'=1);
  [] s=1 -> 0.3 : (s'=0) + 0.5 : true + 0.2 : (s'=2);
  [] s=2 -> 0.6 : (s'=0) + 0.4 : true;
endmodule

label "start" = s=0;
label "failed" = s=2;
